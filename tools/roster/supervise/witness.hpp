// Some schedulers signal only a task's first process, and others sweep over all its processes. An
// idle child tells which it was, by dying of the signal. The program must then not get it twice,
// and may have ended of it before its supervisor heard of it.
#pragma once

#include <map>

#include "os/event_loop.hpp"

namespace roster::command {

class Witness {
 public:
  Witness(EventLoop& loop, Deadline start_at);
  ~Witness();

  // 0 while there is none.
  pid_t id() const { return id_; }
  // The latest time that it died of each signal.
  const std::map<int, Time>& sweeps() const { return sweeps_; }

 private:
  void start();

  pid_t id_ = 0;
  Descriptor input_;
  Deadline start_at_;
  std::map<int, Time> sweeps_;
  Watchers watchers_;
};

}  // namespace roster::command
