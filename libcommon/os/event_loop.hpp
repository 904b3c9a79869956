// The one place where a process waits, for descriptors, timers, signals and children alike.
#pragma once

#include <poll.h>
#include <sys/signalfd.h>

#include <functional>
#include <memory>
#include <vector>

#include "os/clock.hpp"
#include "text/descriptor.hpp"

namespace roster {

using Callback = std::function<void()>;
using Signal = signalfd_siginfo;

// Each then stays pending until an EventLoop takes it.
void block_signals();

class EventLoop {
 public:
  // Unless it `takes_signals`, they act as usual, and it reaps no children.
  explicit EventLoop(bool takes_signals = true);

  // Calls the watchers until `is_done` holds or the deadline has passed, and says whether it holds.
  bool run_until(const std::function<bool()>& is_done, const Deadline& deadline = {});
  void run_for(double seconds) {
    run_until([] { return false; }, after(seconds));
  }
  // For what no event tells of, such as the end of a grandchild. A child's end cuts the wait short.
  void pause_briefly();

 private:
  friend class Watchers;

  // Only some of its members are set.
  struct Watcher {
    std::function<int()> descriptor;
    short events = 0;
    std::function<Deadline()> time;
    Callback on_ready;
    std::function<void(const Signal&)> on_signal;
    std::function<void(pid_t, int)> on_exit;
  };

  void run_once(Deadline deadline);
  void take_signals();
  // A callback may add watchers, or destroy them.
  void for_each_watcher(const std::function<void(Watcher&)>& visit);

  Descriptor signals_;
  pid_t parent_ = getppid();
  std::vector<std::weak_ptr<Watcher>> watchers_;
  std::int64_t exits_ = 0;
};

// What one object waits for, for as long as it lives. Before each wait the loop asks anew for the
// descriptor, which is negative for none, and for the time.
class Watchers {
 public:
  explicit Watchers(EventLoop& loop) : loop_(loop) {}
  Watchers(const Watchers&) = delete;
  Watchers& operator=(const Watchers&) = delete;

  void on_ready(std::function<int()> descriptor, short events, Callback call) {
    add({.descriptor = std::move(descriptor), .events = events, .on_ready = std::move(call)});
  }
  void at(std::function<Deadline()> time, Callback call) {
    add({.time = std::move(time), .on_ready = std::move(call)});
  }
  void on_signal(std::function<void(const Signal&)> call) { add({.on_signal = std::move(call)}); }
  // With the child's id, and its status as waitpid() gives it.
  void on_exit(std::function<void(pid_t, int)> call) { add({.on_exit = std::move(call)}); }
  void on_parent_exit(const Callback& call);

 private:
  void add(EventLoop::Watcher watcher);

  EventLoop& loop_;
  std::vector<std::shared_ptr<EventLoop::Watcher>> own_;
};

}  // namespace roster
