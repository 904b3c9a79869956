// What the tasks tell their launch. Standard error is the one way back that every launcher has, so
// an event is some lines there that start with a control character and the launch's token.
#pragma once

#include <functional>
#include <unordered_map>

#include "text/fields.hpp"

namespace roster::command {

inline constexpr char event_mark = '\x1e';

struct Event {
  enum class Kind : char {
    started = 's',      // a TaskStarted
    warning = 'w',      // its text
    output = 'o',       // whole lines
    errors = 'r',       // the same
    input_taken = 'i',  // the bytes so far
    signalled = 'g',    // a SignalReceipt
    result = 'd',       // of a line of `each` or a probe of `check`
    ended = 'e',        // a TaskEnded; a second one tells of a failure after the first
  };
  Kind kind = Kind::warning;
  std::int64_t rank = 0;
  std::string data;

  bool operator==(const Event&) const = default;
};

struct TaskStarted {
  std::string host;
  std::string step;
  auto fields() { return std::tie(host, step); }
};

struct SignalReceipt {
  int carrier = 0;  // the signal that arrived
  int meant = 0;    // 0 until all of a route's carriers have
  auto fields() { return std::tie(carrier, meant); }
};

struct TaskEnded {
  int status = 0;
  std::string message;
  bool was_asked = false;  // a signal told it to end, so it is not to blame
  bool awaits_release = false;
  std::vector<int> signals;  // all that reached it
  std::int64_t cpu_milliseconds = 0;
  std::int64_t largest_process_bytes = 0;
  auto fields() {
    return std::tie(status, message, was_asked, awaits_release, signals, cpu_milliseconds,
                    largest_process_bytes);
  }
};

class EventEncoder {
 public:
  // Launchers pass on a line whole only if it is short.
  static constexpr std::size_t longest_line = 1000;

  // `sender` tells the processes of one rank apart.
  EventEncoder(const std::string& token, std::int64_t rank, int sender = 0)
      : start_(event_mark + token), source_(cat(rank, ' ', sender)) {}

  std::string encode(Event::Kind kind, std::string_view data);

 private:
  std::string start_;
  std::string source_;
  std::int64_t pieces_ = 0;
};

class EventDecoder {
 public:
  struct Actions {
    std::function<void(const Event&)> on_event;
    std::function<void(std::string_view)> on_text;
    // Some of this rank's events were lost or cut on their way. Only its end follows.
    std::function<void(std::int64_t rank)> on_loss;
  };

  EventDecoder(const std::string& token, Actions actions)
      : start_(event_mark + token), actions_(std::move(actions)) {}

  // Takes the next piece of the stream, and an empty one at its end.
  void take(std::string_view piece);

 private:
  struct Source {
    std::int64_t pieces = 0;
    std::string data;  // of the event so far
    bool has_loss = false;
  };

  void take_line(std::string_view line);

  std::string start_;
  Actions actions_;
  std::string unread_;  // may be the start of an event
  std::unordered_map<std::int64_t, Source> sources_;
};

}  // namespace roster::command
