#include "os/event_loop.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "os/descriptors.hpp"
#include "os/signals.hpp"

namespace roster {

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

EventLoop::EventLoop(bool takes_signals) {
  if (!takes_signals) return;
  block_signals();
  sigset_t all;
  sigfillset(&all);
  signals_ = Descriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) fail_with("cannot wait for signals", errno);
}

bool EventLoop::run_until(const std::function<bool()>& is_done, const Deadline& deadline) {
  for (bool is_late = false; !is_done(); is_late = has_passed(deadline)) {
    if (is_late) return false;
    run_once(deadline);
  }
  return true;
}

void EventLoop::pause_briefly() {
  run_until([this, before = exits_] { return exits_ > before; }, after(0.05));
}

void EventLoop::for_each_watcher(const std::function<void(Watcher&)>& visit) {
  for (const auto& each : std::vector(watchers_)) {
    if (const auto watcher = each.lock()) visit(*watcher);
  }
}

void EventLoop::run_once(Deadline deadline) {
  std::erase_if(watchers_, [](const auto& watcher) { return watcher.expired(); });
  std::vector<pollfd> polled{{signals_.get(), POLLIN, 0}};
  std::vector<std::weak_ptr<Watcher>> owners(1);
  for (const auto& each : watchers_) {
    const auto watcher = each.lock();
    if (watcher->time) deadline = earlier(deadline, watcher->time());
    if (const int descriptor = watcher->descriptor ? watcher->descriptor() : -1; descriptor >= 0) {
      polled.push_back({descriptor, watcher->events, 0});
      owners.push_back(each);
    }
  }
  const std::int64_t left =
      deadline ? std::max<std::int64_t>((*deadline - Clock::now()).count(), 0) : 0;
  const timespec timeout{left / std::nano::den, left % std::nano::den};
  ppoll(polled.data(), polled.size(), deadline ? &timeout : nullptr, nullptr);

  for (std::size_t i = 1; i < polled.size(); ++i) {
    const auto watcher = polled[i].revents != 0 ? owners[i].lock() : nullptr;
    if (watcher && watcher->descriptor() == polled[i].fd) watcher->on_ready();
  }
  if (polled.front().revents != 0) take_signals();
  for_each_watcher([](Watcher& watcher) {
    if (watcher.time && has_passed(watcher.time())) watcher.on_ready();
  });
}

// It reads on after reaping, so whoever learns of a child's end knows of every earlier signal.
void EventLoop::take_signals() {
  for (Signal signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    // A failed write and the reaping below tell of these.
    const bool is_implied =
        signal.ssi_signo == SIGPIPE || (signal.ssi_signo == SIGCHLD && signal.ssi_code > 0);
    for_each_watcher([&](Watcher& watcher) {
      if (watcher.on_signal && !is_implied) watcher.on_signal(signal);
    });
    int status = 0;
    for (pid_t id = 0; signal.ssi_signo == SIGCHLD && (id = waitpid(-1, &status, WNOHANG)) > 0;
         ++exits_) {
      for_each_watcher([&](Watcher& watcher) {
        if (watcher.on_exit) watcher.on_exit(id, status);
      });
    }
  }
}

void Watchers::add(EventLoop::Watcher watcher) {
  loop_.watchers_.emplace_back(
      own_.emplace_back(std::make_shared<EventLoop::Watcher>(std::move(watcher))));
}

// The signal also comes when only the thread that forked has ended.
void Watchers::on_parent_exit(const Callback& call) {
  prctl(PR_SET_PDEATHSIG, parent_exit_signal());
  on_signal([this, call](const Signal& signal) {
    if (std::cmp_equal(signal.ssi_signo, parent_exit_signal()) && getppid() != loop_.parent_)
      call();
  });
  if (getppid() != loop_.parent_) call();
}

}  // namespace roster
