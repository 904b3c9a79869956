#include "log.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "files.hpp"
#include "text/signals.hpp"

namespace roster::command {
namespace {

constexpr const char* format_mark = "format-1";
constexpr std::string_view run_prefix = "run-";

}  // namespace

std::string fate::of_process(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return wait_status == 0 ? succeeded : "exit=" + std::to_string(WEXITSTATUS(wait_status));
  const char* name = signal_name(WTERMSIG(wait_status));
  return "signal=" + (name != nullptr ? name : std::to_string(WTERMSIG(wait_status)));
}

std::string fate::describe(std::string_view fate) {
  if (fate == timed_out) return "ran past --timeout";
  if (fate == left_running) return "left a program running, which was ended (add `wait $!`)";
  const std::string detail(fate.substr(fate.find('=') + 1));
  return (fate.starts_with("exit=") ? "exited with status " : "was killed by ") + detail;
}

std::string record_of(const Command& command, std::string_view fate, const std::string& host,
                      std::int64_t milliseconds) {
  std::string one_word = host.empty() ? "-" : host;
  std::ranges::replace_if(one_word, [](unsigned char c) { return c <= ' '; }, '_');
  return cat(fate, ' ', command.line, ' ', command.copy, ' ', one_word, ' ', milliseconds, ' ',
             command.text.size(), ' ', command.text, '\n');
}

Log::Log(std::string directory, const Commands& commands)
    : directory_(std::move(directory)), commands_(commands), has_succeeded_(commands.all().size()) {
  const auto refuse = [&](const std::string& why) { fail("'" + directory_ + "' " + why); };
  std::error_code unknown;
  if (std::filesystem::exists(directory_, unknown) &&
      !std::filesystem::is_directory(directory_, unknown))
    refuse("is a file, but the log is a directory; name another with --log");
  const List names = names_in(directory_);
  exists_ = std::ranges::count(names, format_mark) > 0;
  if (std::ranges::any_of(
          names, [](auto& name) { return name.starts_with("format-") && name != format_mark; }))
    refuse("is a log of a newer format; use a newer roster");
  if (!exists_ && !names.empty()) refuse("holds other files than a log; name another with --log");
}

void Log::create() {
  if (std::exchange(exists_, true)) return;
  std::error_code error;
  std::filesystem::create_directories(directory_, error);
  if (error) fail_with("cannot make the log '" + directory_ + "'", error.value());
  write_file(directory_ + '/' + format_mark, "");
}

std::vector<std::int64_t> Log::runs() const {
  std::vector<std::int64_t> numbers;
  for (const std::string& name : names_in(directory_)) {
    if (!name.starts_with(run_prefix)) continue;
    std::string_view digits = std::string_view(name).substr(run_prefix.size());
    if (const std::int64_t number = take_number(digits); number > 0) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::int64_t Log::last_run() const {
  const auto numbers = runs();
  return numbers.empty() ? 0 : numbers.back();
}

std::string Log::path_of_run(std::int64_t run) const {
  return directory_ + '/' + std::string(run_prefix) + std::to_string(run);
}

// The names are sorted, so `again` comes before the nodes' results.
void Log::read() {
  for (const std::int64_t run : runs()) {
    if (run < latest_read_) continue;
    latest_read_ = run;
    for (const std::string& name : names_in(path_of_run(run))) {
      if (name == "again" || name.starts_with("node-")) read_file(path_of_run(run) + '/' + name);
    }
  }
}

// A record that is still being written waits for the next call.
void Log::read_file(const std::string& path) {
  const Descriptor file = open_or_fail(path, O_RDONLY);
  std::int64_t& done = bytes_read_[path];
  lseek(file.get(), done, SEEK_SET);
  std::string text;
  for (bool has_more = true; has_more;) {
    errno = 0;
    has_more = read_some(file.get(), text);
    if (!has_more && errno != 0) fail_with("cannot read '" + path + "'", errno);
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
      take(std::string_view(text).substr(start, end - start));
    // No record is so long, and only its end is needed to find the next.
    if (text.size() - start > 2 * longest_command) start = text.size();
    text.erase(0, start);
    done += static_cast<std::int64_t>(start);
  }
  // An editor may have dropped the last newline, and the length tells whether the record is whole.
  take(text);
}

void Log::take(std::string_view record) {
  // A machine that crashed may have left zeros in the place of what it had not yet written.
  record.remove_prefix(record.rfind('\0') + 1);
  const std::string_view fate = take_field(record);
  const std::int64_t line = take_number(record);
  const std::int64_t copy = take_number(record);
  const std::string_view host = take_field(record);
  take_field(record);
  const std::int64_t length = take_number(record);
  if (record.ends_with('\r')) record.remove_suffix(1);
  if (line < 1 || copy < 0 || copy > UINT32_MAX || length != std::ssize(record)) return;
  const auto command = commands_.find(record, copy, line);
  if (!command) return;
  const bool succeeded = fate == fate::succeeded;
  successes_ = successes_ + (succeeded ? 1 : 0) - (has_succeeded_[*command] ? 1 : 0);
  has_succeeded_[*command] = succeeded;
  failures_.erase(*command);
  if (!succeeded && fate != fate::to_run_again)
    failures_[*command] = "on " + std::string(host) + ' ' + fate::describe(fate);
}

std::string Log::counts() const {
  const std::size_t unfinished = size() - successes_ - failures_.size();
  return std::to_string(size()) + (size() == 1 ? " line: " : " lines: ") +
         std::to_string(successes_) + " succeeded" +
         (failures_.empty() ? "" : ", " + std::to_string(failures_.size()) + " failed") +
         (unfinished == 0 ? "" : ", " + std::to_string(unfinished) + " not finished");
}

List Log::describe_failures(std::size_t most) const {
  constexpr std::size_t most_shown = 200;
  List lines;
  for (const auto& [index, what] : failures_) {
    if (lines.size() == most) {
      lines.push_back("and " + std::to_string(failures_.size() - most) +
                      " more, which --status lists");
      break;
    }
    const Command& command = commands_.all()[index];
    std::string& line = lines.emplace_back("line " + std::to_string(command.line) + ' ' + what +
                                           ": " + std::string(command.text.substr(0, most_shown)) +
                                           (command.text.size() > most_shown ? "..." : ""));
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  }
  return lines;
}

}  // namespace roster::command
