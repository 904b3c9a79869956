#include "shutdown.hpp"

#include <utility>

#include "os/signals.hpp"

namespace roster::command {

void Shutdown::ask(int signal, Deadline abort_at) {
  if (state_ > State::asked) return;
  state_ = State::asked;
  due_ = earlier(due_, abort_at);
  if (first_sent_ == 0) first_sent_ = signal;
  actions_.signal_tasks(signal);
}

void Shutdown::request(int signal, Time now) {
  if (signal != SIGKILL && !asks_to_end(signal)) {
    if (state_ <= State::asked) actions_.signal_tasks(signal);
    return;
  }
  const bool is_second_interrupt = signal == SIGINT && requested_by_ == SIGINT;
  if (requested_by_ == 0) requested_by_ = signal;
  const Deadline abort_at = is_second_interrupt    ? now
                            : signal == SIGKILL    ? after(Timeouts::answer / 2, now)
                            : has_scheduler_asked_ ? Deadline()
                                                   : after(timeouts_.abort(), now);
  ask(signal == SIGKILL ? SIGTERM : signal, abort_at);
}

void Shutdown::leave_to_scheduler() {
  if (state_ <= State::asked && !std::exchange(has_scheduler_asked_, true)) due_.reset();
}

void Shutdown::fail(Time now) {
  if (!is_ending()) ask(SIGTERM, after(timeouts_.abort(), now));
}

void Shutdown::repeat_request() const {
  if (state_ == State::asked) actions_.signal_tasks(first_sent_);
}

void Shutdown::release() {
  if (!std::exchange(has_released_, true) && state_ <= State::asked)
    actions_.signal_tasks(release_signal);
}

void Shutdown::advance(Time now) {
  if (!has_passed(due_, now)) return;
  const bool is_last = state_ == State::aborted;
  state_ = is_last ? State::killed : State::aborted;
  due_ = is_last ? Deadline() : after(Timeouts::launcher, now);
  is_last ? actions_.kill_launcher() : actions_.abort_launcher();
}

}  // namespace roster::command
