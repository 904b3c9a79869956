// A bar on a terminal, and otherwise a line a minute.
#pragma once

#include "log.hpp"
#include "supervise/console.hpp"

namespace roster::command {

class Progress {
 public:
  // It reads the log for the records of `other_nodes`, which takes longer the more there are.
  Progress(EventLoop& loop, Console& console, Log& log, std::int64_t other_nodes);

 private:
  std::string describe() const;
  std::string bar() const;

  Log& log_;
  Deadline next_update_;
  Time start_ = Clock::now();
  std::size_t successes_at_start_;
  Watchers watchers_;
};

}  // namespace roster::command
