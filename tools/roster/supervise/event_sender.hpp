// Sends one process's events, without ever making it wait.
#pragma once

#include <atomic>
#include <cmath>

#include "event.hpp"
#include "os/output_queue.hpp"

namespace roster::command {

class EventSender {
 public:
  // With `shares_stream`, no launcher stands between this process and the reader.
  EventSender(EventLoop& loop, EventEncoder encoder, bool shares_stream);

  void send(Event::Kind kind, std::string_view data);
  const OutputQueue& queue() const { return queue_; }
  // How long a write waits for the stream to be empty. It may never be, if a program shares it.
  void set_patience(double seconds) { *patience_ = seconds; }

 private:
  EventEncoder encoder_;
  std::shared_ptr<std::atomic<double>> patience_ = std::make_shared<std::atomic<double>>(INFINITY);
  OutputQueue queue_;
};

}  // namespace roster::command
