// The signals that carry one signal to a task's supervisor, and how it reads them.
//
// A launcher that forwards signals has its plugin's routes. A command such as scancel may signal
// every process of a task, so it sends only signals that programs ignore by default: SIGWINCH and
// SIGURG in turn, whose number tells the meaning, and then SIGCHLD. Each may arrive twice.
#pragma once

#include "inherit/record.hpp"
#include "os/clock.hpp"

namespace roster::command {

std::vector<int> carriers_of(int signal, const SignalRoutes& routes);
SignalRoutes harmless_routes();

class SignalDecoder {
 public:
  explicit SignalDecoder(const TaskOptions& options);

  // The signal that is meant, or 0 if this only carries a part of one. `is_alone` is false if
  // another is pending, so that their order is not known.
  int take(int carrier, bool is_alone, Time now);

 private:
  bool is_harmless_;
  SignalRoutes routes_;
  std::vector<int> received_;
  Time last_;
  bool is_in_doubt_ = false;
};

}  // namespace roster::command
