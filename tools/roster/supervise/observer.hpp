// What a launch tells those who watch it.
#pragma once

#include "event.hpp"

namespace roster::command {

class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void on_event(const Event& event) = 0;
  // What the tasks or their launcher wrote to STDOUT_FILENO or STDERR_FILENO.
  virtual void on_text(int /*stream*/, std::string_view /*text*/) {}
  // One of roster's own.
  virtual void on_message(std::string_view /*message*/) {}

  // The launch stops reading while an observer holds too many bytes, and ends if one has failed.
  virtual std::uint64_t backlog() const { return 0; }
  virtual bool has_failed() const { return false; }
};

}  // namespace roster::command
