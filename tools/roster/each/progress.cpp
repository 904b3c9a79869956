#include "progress.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>

#include "../session.hpp"

namespace roster::command {
namespace {

constexpr double seconds_between_lines = 60;

bool can_draw() {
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

Progress::Progress(Log& log, std::int64_t nodes)
    : log_(log),
      has_bar_(can_draw()),
      interval_(has_bar_ ? 0.25 + 0.01 * static_cast<double>(nodes) : seconds_between_lines),
      next_update_(after(has_bar_ ? 0 : interval_)),
      successes_at_start_(log.successes()) {
  for (int stream = 0; stream < 2 && has_bar_; ++stream) {
    if (isatty(STDOUT_FILENO + stream) != 0) make_nonblocking(outputs_[stream].emplace().read);
  }
}

Progress::~Progress() {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    for (const Deadline end = after(1); outputs_[stream] && !has_passed(end) && pass_on(stream);) {
    }
  }
  erase();
  if (is_mid_line_) write_all(STDERR_FILENO, "\n");
}

ChildOptions Progress::streams_for_child() const {
  const auto end_of = [](const std::optional<Pipe>& pipe) { return pipe ? pipe->write.get() : -1; };
  return {.output = end_of(outputs_[0]), .errors = end_of(outputs_[1])};
}

void Progress::add_to(Poll& poll) {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream)
    polled_[stream] = poll.add(outputs_[stream] ? outputs_[stream]->read.get() : -1);
}

bool Progress::pass_on(std::size_t stream) {
  std::string text;
  read_some(outputs_[stream]->read.get(), text);
  if (text.empty()) return false;
  erase();
  write_all(STDOUT_FILENO + static_cast<int>(stream), text);
  is_mid_line_ = !text.ends_with('\n');
  return true;
}

void Progress::update(const Poll& poll) {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    if (poll.is_ready(polled_[stream])) pass_on(stream);
  }
  const bool is_due = has_passed(next_update_);
  if (is_due) {
    log_.read();
    next_update_ = after(interval_);
  }
  if (!has_bar_ && is_due) say(describe());
  if (has_bar_ && !is_mid_line_ && (is_due || !is_drawn_)) draw();
}

std::string Progress::describe() const {
  const std::size_t failures = log_.failures().size();
  const std::size_t ended = log_.successes() + failures;
  std::string text = std::to_string(ended) + " of " + std::to_string(log_.size()) + " lines ended";
  if (failures > 0) text += ", " + std::to_string(failures) + " failed";
  if (ended <= successes_at_start_ || ended == log_.size()) return text;
  const double each = std::chrono::duration<double>(Clock::now() - start_).count() /
                      static_cast<double>(ended - successes_at_start_);
  return text + ", about " + describe_seconds(each * static_cast<double>(log_.size() - ended)) +
         " left";
}

// The bar keeps its width as the text grows, and never reaches the last column, where it would
// wrap.
void Progress::draw() {
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  const std::size_t width = std::clamp<std::size_t>(columns, 60, 100) - 60;
  const std::size_t filled = width * (log_.successes() + log_.failures().size()) / log_.size();
  const std::string bar =
      width < 5 ? "" : '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
  write_all(STDERR_FILENO, '\r' + (bar + describe()).substr(0, columns - 1) + "\x1b[K");
  is_drawn_ = true;
}

void Progress::erase() {
  if (std::exchange(is_drawn_, false)) write_all(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace roster::command
