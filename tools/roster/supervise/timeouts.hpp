// Every timeout of a launch, in seconds.
#pragma once

#include <cstdint>

namespace roster::command {

struct Timeouts {
  explicit Timeouts(std::int64_t seconds_of_grace) : grace(static_cast<double>(seconds_of_grace)) {}

  // From a signal that asks a task to end, until SIGKILL.
  double grace;

  // The same where the scheduler has asked, which will kill sooner.
  static constexpr double longest_grace = 86400;
  // What a successful program leaves running gets this long to end by itself.
  static constexpr double background = 5;
  // From SIGTERM until SIGKILL, for what has nothing to save.
  static constexpr double cleanup = 2;
  // A scheduler that signals all of a job's processes gets from one to the next within this time.
  static constexpr double sweep = 0.25;
  // A failed task waits this long for `roster run` to answer, before it tells the launcher.
  static constexpr double answer = 6;
  // A signal waits this long for tasks that are still starting, and for a command that fails.
  static constexpr double route = 10;
  // The rest of a signal is sent once no task has confirmed a part of it for this long.
  static constexpr double confirmation = 2;
  // From telling the launcher to end the tasks in its own way, until SIGKILL.
  static constexpr double launcher = 4;
  // A command that has only output left, and is asked to end, waits this long for its reader.
  static constexpr double stalled_output = 1;

  // From a signal to end, until a task stops waiting for the others.
  double release() const { return grace + answer; }
  // From then too, until the launcher is told to end the tasks.
  double abort() const { return release() + cleanup; }
  // The grace of a program that holds a launch with these timeouts.
  double enclosing_grace() const { return abort() + launcher + cleanup; }
};

}  // namespace roster::command
