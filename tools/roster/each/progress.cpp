#include "progress.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace roster::command {
namespace {

constexpr double seconds_between_lines = 60;

// The reader of a pipe may write into the bar.
bool can_draw() {
  if (std::error_code unknown; std::filesystem::is_fifo("/dev/stdout", unknown)) return false;
  const char* kind = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): there is one thread
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::string describe_seconds(double exact) {
  const auto seconds = static_cast<std::int64_t>(std::ceil(exact));
  if (seconds < 100) return std::to_string(seconds) + " s";
  const std::int64_t minutes = (seconds + 30) / 60;
  return (minutes >= 60 ? std::to_string(minutes / 60) + " h " : "") +
         std::to_string(minutes % 60) + " min";
}

}  // namespace

Progress::Progress(EventLoop& loop, Console& console, Log& log, std::int64_t other_nodes)
    : log_(log), successes_at_start_(log.successes()), watchers_(loop) {
  const bool has_bar = can_draw();
  const double interval =
      has_bar ? 0.25 + 0.01 * static_cast<double>(other_nodes) : seconds_between_lines;
  if (log.size() > 0) next_update_ = after(has_bar ? 0 : interval);
  watchers_.at([this] { return next_update_; },
               [=, this, &console] {
                 if (other_nodes > 0) log_.read();
                 next_update_ = after(interval);
                 has_bar ? console.show_status(bar()) : console.on_message(describe());
               });
}

std::string Progress::describe() const {
  const std::size_t failures = log_.failures().size();
  const std::size_t ended = log_.successes() + failures;
  std::string text = std::to_string(ended) + " of " + std::to_string(log_.size()) + " lines ended";
  if (failures > 0) text += ", " + std::to_string(failures) + " failed";
  if (ended <= successes_at_start_ || ended == log_.size()) return text;
  const double each = seconds_since(start_) / static_cast<double>(ended - successes_at_start_);
  return text + ", about " + describe_seconds(each * static_cast<double>(log_.size() - ended)) +
         " left";
}

// The bar keeps its width as the text grows, and never reaches the last column, where it would
// wrap.
std::string Progress::bar() const {
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  const std::size_t width = std::clamp<std::size_t>(columns, 60, 100) - 60;
  const std::size_t filled = width * (log_.successes() + log_.failures().size()) / log_.size();
  const std::string marks =
      width < 5 ? "" : '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
  return (marks + describe()).substr(0, columns - 1);
}

}  // namespace roster::command
