#include "files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "text/strings.hpp"

namespace roster::command {

Descriptor open_or_fail(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file)
    fail_with((flags == O_RDONLY ? "cannot read '" : "cannot write '") + path + "'", errno);
  return file;
}

void write_file(const std::string& path, std::string_view text) {
  const Descriptor file = open_or_fail(path, O_WRONLY | O_CREAT | O_TRUNC);
  int error = write_all(file.get(), text);
  if (error == 0) error = flush_file(file.get());
  if (error != 0) fail_with("cannot write '" + path + "'", error);
}

Text contents(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  read_some(file.get(), text, 4096);
  return text;
}

List names_in(const std::string& directory) {
  List names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error); entry != end(entry);
       entry.increment(error))
    names.push_back(entry->path().filename());
  if (error && error != std::errc::no_such_file_or_directory && error.value() != ESTALE)
    fail_with("cannot read the directory '" + directory + "'", error.value());
  std::ranges::sort(names);
  return names;
}

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

std::int64_t take_number(std::string_view& text) {
  return to_integer(take_field(text)).value_or(-1);
}

}  // namespace roster::command
