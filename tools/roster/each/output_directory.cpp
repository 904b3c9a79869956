#include "output_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace roster::command {
namespace {

using Writers = std::map<std::int64_t, std::string>;

// It has "LINE COPY LOG TEXT" for each, since the same text may give another result as a further
// copy, or under another log. A line with no newline was torn.
Writers parse_list(std::string_view list) {
  Writers writers;
  for (std::size_t end = 0; (end = list.find('\n')) != std::string_view::npos;
       list.remove_prefix(end + 1)) {
    std::string_view entry = list.substr(0, end);
    if (const std::int64_t line = take_number(entry); line > 0) writers[line] = entry;
  }
  return writers;
}

// Returns the new name of one of the line's files, if it had any. `names` is sorted.
Text set_aside(const std::string& directory, const List& names, std::uint32_t line) {
  const auto has = [&](const std::string& name) { return std::ranges::binary_search(names, name); };
  const std::string errors = std::to_string(line) + ".err";
  const std::string output = std::to_string(line) + ".out";
  std::string suffix = ".old-1";
  for (int number = 2; has(errors + suffix) || has(output + suffix); ++number)
    suffix = ".old-" + std::to_string(number);
  Text renamed;
  for (const std::string& name : {errors, output}) {
    if (!has(name)) continue;
    const std::string path = std::filesystem::path(directory) / name;
    if (rename(path.c_str(), renamed.emplace(path + suffix).c_str()) != 0)
      fail_with("cannot rename '" + path + "', which another command wrote", errno);
  }
  return renamed;
}

}  // namespace

OutputDirectory::OutputDirectory(std::string path)
    : path_(std::move(path)), list_path_(path_ + "/.commands") {
  refresh_names(path_);
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) fail_with("cannot make '" + path_ + "' for --output", error.value());
  list_ = open_or_fail(list_path_, O_RDWR | O_CREAT);
  // Some shared file systems have no locks, which is no reason to fail.
  if (flock(list_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("another `roster each` is writing '" + path_ + "'; give each its own --output");
}

// The list is written last, so a kill can only cause more files to be set aside.
Text OutputDirectory::assign(const Commands& commands, const Log& log, bool again) const {
  std::string earlier;
  while (read_some(list_.get(), earlier)) {
  }
  Writers writers = parse_list(earlier);
  const List names = names_in(path_);
  std::error_code unknown;
  const std::string log_name = std::filesystem::proximate(log.directory(), path_, unknown);
  Text example;
  for (std::size_t i = 0; i < log.size(); ++i) {
    const Command& command = commands.all()[i];
    if (!log.is_to_run(i, again)) continue;
    std::string writer = std::to_string(command.copy) + ' ';
    ((writer += log_name) += ' ') += command.text;
    if (std::exchange(writers[command.line], writer) == writer) continue;
    if (Text renamed = set_aside(path_, names, command.line)) example = std::move(renamed);
  }
  std::string list;
  for (const auto& [line, text] : writers) ((list += std::to_string(line) + ' ') += text) += '\n';
  if (list != earlier) write_file(list_path_, list);
  if (!example) return std::nullopt;
  return cat(
      "warning: other commands wrote the files of some line numbers, which are kept under names "
      "such as '",
      *example, "'");
}

}  // namespace roster::command
