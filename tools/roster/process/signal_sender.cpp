#include "signal_sender.hpp"

#include <sstream>

#include "../session.hpp"

namespace roster::command {
namespace {

// Two signals that are sent at once can overtake each other, or merge.
constexpr double seconds_between_carriers = 0.1;
constexpr double seconds_for_command = 10;

std::string filled(std::string word, const std::string& field, const std::string& value) {
  const std::size_t at = word.find(field);
  return at != std::string::npos ? word.replace(at, field.size(), value) : word;
}

}  // namespace

SignalSender::SignalSender(const LaunchPlan& plan, pid_t launcher)
    : launcher_(launcher),
      size_(plan.tasks.event_token ? plan.tasks.size : 0),
      routes_(plan.tasks.signal_routes),
      command_(plan.signal_command.empty() ? Text() : join(plan.signal_command, " ")),
      notices_(plan.signal_notices) {}

std::string SignalSender::without_notices(std::string_view errors) const {
  std::string rest(errors);
  if (!next_) return rest;
  for (const std::string& notice : notices_) {
    for (std::size_t at = 0, end = 0; (at = rest.find(notice, at)) != std::string::npos &&
                                      (end = rest.find('\n', at)) != std::string::npos;)
      rest.erase(at, end + 1 - at);
  }
  return rest;
}

void SignalSender::note_start(std::string_view step) {
  ++started_;
  if (!step.empty()) steps_.emplace(step);
}

void SignalSender::add(int signal) {
  queue_.emplace_back(signal, after(asks_to_end(signal) ? 3 : 10));
}

void SignalSender::run_command(int signal) {
  const Descriptor nothing = open_null();
  for (const std::string& step : steps_) {
    List words;
    std::istringstream text(*command_);
    for (std::string word; text >> word;)
      words.push_back(filled(filled(word, "{signal}", std::to_string(signal)), "{step}", step));
    try {
      // It complains of a step that has ended meanwhile.
      commands_.insert(start_child(words, {nothing.get(), nothing.get(), nothing.get()}));
    } catch (const Error& failure) {
      say(std::string("warning: ") + failure.what() + ", so the launcher gets the signal");
      command_.reset();
      kill(launcher_, signal);
      return;
    }
  }
  next_ = after(seconds_for_command);
}

Deadline SignalSender::send() {
  while (!queue_.empty() || !carriers_.empty()) {
    const bool is_busy = command_ ? !commands_.empty() : next_.has_value();
    if (is_busy && !has_passed(next_)) return next_;
    if (!carriers_.empty()) {
      kill(launcher_, carriers_.front());
      carriers_.pop_front();
      next_ = after(seconds_between_carriers);
      continue;
    }
    const auto [signal, last] = queue_.front();
    if (started_ < size_ && !has_passed(last)) return last;
    queue_.pop_front();
    if (command_ && !steps_.empty()) {
      run_command(signal);
    } else if (started_ == 0) {
      kill(launcher_, asks_to_end(signal) ? SIGTERM : signal);
    } else {
      for (const int carrier : routes_.carriers_of(signal)) carriers_.push_back(carrier);
    }
  }
  return std::nullopt;
}

void SignalSender::abort() {
  queue_.clear();
  carriers_.clear();
  if (command_) run_command(SIGKILL);
  kill(launcher_, SIGTERM);
}

}  // namespace roster::command
