#include "signal_route.hpp"

#include "os/signals.hpp"
#include "timeouts.hpp"

namespace roster::command {

SignalRoute::SignalRoute(const TaskOptions& options, Actions actions)
    : unstarted_(options.event_token ? options.size : 0),
      routes_(options.signal_routes),
      has_command_(options.signals_by_command),
      actions_(std::move(actions)) {}

// Tasks that are still starting could not take it yet. One that is to end waits less for them.
void SignalRoute::add(int signal, Time now) {
  if (asks_to_end(signal) && std::ranges::count(queue_, signal, &Message::signal) > 0) return;
  queue_.push_back(
      {signal, after(asks_to_end(signal) ? Timeouts::answer / 2 : Timeouts::route, now)});
}

void SignalRoute::note_start(std::int64_t rank) {
  has_any_started_ = true;
  if (tasks_.try_emplace(rank).second) --unstarted_;
}

void SignalRoute::note_end(std::int64_t rank, bool awaits_release) {
  tasks_[rank].is_running = false;
  if (awaits_release) return;
  tasks_.erase(rank);
  if (queue_.empty()) return;
  queue_.front().unreached.erase(rank);
  queue_.front().silent.erase(rank);
}

void SignalRoute::note_receipt(std::int64_t rank, SignalReceipt receipt, Time now) {
  if (const auto task = tasks_.find(rank); task != tasks_.end() && asks_to_end(receipt.meant))
    task->second.endings.insert(receipt.meant);
  if (queue_.empty() || queue_.front().carriers.empty()) return;
  Message& message = queue_.front();
  const bool is_reached = receipt.meant == message.signal;
  if (is_reached) message.unreached.erase(rank);
  if ((is_reached || receipt.carrier == message.carriers[message.sent - 1]) &&
      message.silent.erase(rank) > 0)
    message.due = std::max(message.due, after(Timeouts::confirmation, now));
}

void SignalRoute::note_command_end(const Text& failure, Time now) {
  if (queue_.empty() || !queue_.front().is_by_command) return;
  Message& message = queue_.front();
  message.failure = failure;
  message.due =
      after(failure ? std::min(0.1 * message.tries * message.tries, Timeouts::confirmation)
                    : Timeouts::confirmation,
            now);
}

Deadline SignalRoute::next() const {
  if (queue_.empty()) return std::nullopt;
  const Message& message = queue_.front();
  const bool is_ready = message.carriers.empty() ? unstarted_ <= 0 : message.silent.empty();
  return std::max(is_ready ? Time() : message.due, held_until_);
}

void SignalRoute::advance(Time now) {
  while (has_passed(next(), now)) {
    Message& message = queue_.front();
    if (!has_any_started_) {
      actions_.signal_launcher(asks_to_end(message.signal) ? SIGTERM : message.signal);
      queue_.pop_front();
    } else if (message.carriers.empty()) {
      for (const auto& [rank, task] : tasks_) {
        if (!task.endings.contains(message.signal)) message.unreached.insert(rank);
      }
      message.unreached.empty() ? queue_.pop_front() : begin(message, has_command_, now);
    } else if (!follow_up(message, now)) {
      queue_.pop_front();
    }
  }
}

// NOLINTBEGIN(misc-no-recursion): a message begins anew only once, without the command
void SignalRoute::begin(Message& message, bool by_command, Time now) {
  message.is_by_command = by_command;
  message.carriers = carriers_of(message.signal, by_command ? harmless_routes() : routes_);
  message.sent = 0;
  send_next(message, now);
}

void SignalRoute::send_next(Message& message, Time now) {
  ++message.sent;
  message.tries = 0;
  message.give_up_at = after(Timeouts::route, now);
  send(message, now);
}

void SignalRoute::send(Message& message, Time now) {
  const int carrier = message.carriers[message.sent - 1];
  const bool is_last = message.sent == message.carriers.size();
  ++message.tries;
  message.silent = message.unreached;
  message.failure = message.is_by_command ? Text("it did not end in time") : Text();
  message.due = after(message.is_by_command ? Timeouts::route
                      : is_last             ? Timeouts::answer
                                            : Timeouts::confirmation,
                      now);
  if (!message.is_by_command) {
    actions_.signal_launcher(carrier);
  } else if (!actions_.run_command(carrier)) {
    has_command_ = false;
    begin(message, false, now);
  }
}
// NOLINTEND(misc-no-recursion)

bool SignalRoute::follow_up(Message& message, Time now) {
  if (message.unreached.empty()) return false;
  const bool is_last = message.sent == message.carriers.size();
  if (message.failure && !message.silent.empty()) {
    const bool gives_up = has_passed(message.give_up_at, now);
    if (gives_up) report(message, *message.failure);
    if (gives_up) message.give_up_at.reset();
    // A launcher would answer a signal to end by killing the tasks, so that one is tried on.
    gives_up && !asks_to_end(message.signal) ? begin(message, false, now) : send(message, now);
  } else if (!is_last) {
    send_next(message, now);
  } else if (message.is_by_command && !message.silent.empty() && message.tries < 3) {
    // The last carrier may have merged with the SIGCHLD of a real child.
    send(message, now);
  } else {
    report(message, "");
    return false;
  }
  return true;
}

// A task that has ended may be gone, unless it waits for this very signal.
void SignalRoute::report(const Message& message, const std::string& cause) const {
  Ids ranks;
  for (const std::int64_t rank : message.unreached) {
    if (message.signal == release_signal || tasks_.at(rank).is_running) ranks.push_back(rank);
  }
  if (!ranks.empty()) actions_.report(message.signal, ranks, cause);
}

}  // namespace roster::command
