#include "commands.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "files.hpp"
#include "text/strings.hpp"

namespace roster::command {
namespace {

constexpr std::size_t most_lines = 10'000'000;
constexpr std::size_t most_bytes = std::size_t{1} << 30;

// It refuses as soon as a piece shows that the file is past a limit, or is no text.
std::string read_file(const std::string& path, const std::string& name) {
  const Descriptor own = path == "-" ? Descriptor() : open_or_fail(path, O_RDONLY);
  const int file = own ? own.get() : STDIN_FILENO;
  const auto refuse = [&](const std::string& why) { fail(name + ' ' + why); };
  const auto check_size = [&](std::size_t bytes) {
    if (bytes > most_bytes) refuse("is larger than the limit of 1 GiB; split it");
  };
  std::string text;
  if (struct stat status{}; fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    text.reserve(status.st_size);
  }
  std::array<char, 1 << 16> buffer{};
  for (std::size_t lines = 0;;) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(file, buffer.data(), buffer.size()));
    if (got < 0) fail_with("cannot read " + name, errno);
    if (got == 0) return text;
    const std::string_view piece(buffer.data(), got);
    if (piece.find('\0') != std::string_view::npos)
      refuse("has a NUL byte, so it is no text or is UTF-16; save it as UTF-8");
    lines += std::ranges::count(piece, '\n');
    if (lines > most_lines) refuse("has more lines than the limit of 10,000,000; split it");
    check_size((text += piece).size());
  }
}

}  // namespace

Commands::Commands(const std::string& path)
    : name_(path == "-" ? "standard input" : "'" + path + "'"), text_(read_file(path, name_)) {
  std::string_view rest = text_;
  if (rest.find('\n') == std::string_view::npos && rest.find('\r') < rest.size() - 1)
    fail(name_ + " ends its lines with a carriage return alone; use newlines");
  commands_.reserve(std::ranges::count(rest, '\n') + 1);
  for (std::size_t line = 1; !rest.empty(); ++line) {
    const std::string_view text = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    add(text, line);
  }
  index();
}

void Commands::add(std::string_view text, std::size_t line) {
  // Files that were joined have a mark each.
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  while (text.ends_with('\r')) text.remove_suffix(1);
  const std::size_t start = text.find_first_not_of(blanks);
  if (start == std::string_view::npos || text[start] == '#') return;
  const auto refuse = [&](const std::string& why) {
    fail(name_ + ", line " + std::to_string(line) + ": " + why);
  };
  if (text.size() > longest_command)
    refuse("it is longer than the limit of 100,000 bytes; put it into a script");
  const std::size_t last = text.find_last_not_of(blanks);
  if ((last - text.find_last_not_of('\\', last)) % 2 == 1)
    refuse("it ends with a backslash, but each line is a command of its own; join the lines");
  commands_.push_back({text, static_cast<std::uint32_t>(line)});
}

void Commands::index() {
  groups_.reserve(commands_.size());
  std::vector<Group*> group_of;
  group_of.reserve(commands_.size());
  for (Command& command : commands_)
    command.copy = group_of.emplace_back(&groups_[command.text])->size++;
  by_text_.resize(commands_.size());
  std::uint32_t next = 0;
  for (std::uint32_t i = 0; i < commands_.size(); ++i) {
    if (commands_[i].copy == 0) group_of[i]->first = std::exchange(next, next + group_of[i]->size);
    by_text_[group_of[i]->first + commands_[i].copy] = i;
  }
}

std::string Commands::fingerprint() const {
  std::size_t sum = 0;
  for (const Command& command : commands_)
    sum = 31 * sum + std::hash<std::string_view>()(command.text);
  return std::to_string(commands_.size()) + ' ' + std::to_string(sum) + '\n';
}

std::optional<std::size_t> Commands::find(std::string_view text, std::uint32_t copy,
                                          std::int64_t line) const {
  const auto there = std::ranges::lower_bound(commands_, line, {}, &Command::line);
  if (there != commands_.end() && there->copy == copy && there->text == text)
    return there - commands_.begin();
  const auto group = groups_.find(text);
  if (group == groups_.end() || copy >= group->second.size) return std::nullopt;
  return by_text_[group->second.first + copy];
}

}  // namespace roster::command
