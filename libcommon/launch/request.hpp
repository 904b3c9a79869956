// What the user asks of `roster run`.
#pragma once

#include "placement/context.hpp"

namespace roster {

struct Program {
  List words;
  Context context;
};

struct RunRequest {
  enum class Per : std::uint8_t { slot, node, gpu };

  std::string self;  // the path of the roster command on the job's nodes
  std::vector<Program> programs;
  Per per = Per::slot;
  Count cores_per_task;
  bool bind = false;
  bool own_gpus = false;
  bool pin_threads = false;
  bool label = false;
  bool mpi = false;
  bool no_mpi = false;
  Text output;
  Count signal;
  std::int64_t seconds_before_end = 0;

  // No option sets these.
  std::string subcommand = "task";   // of `self`, which the launcher starts for each rank
  Text event_token;                  // if the caller reads the tasks' events
  bool tasks_meet = true;            // or else they need no main address, and no MPI launcher
  Text directory;                    // instead of the working directory
  bool has_nothing_to_save = false;  // and so needs next to no time to end

  // By the long name of the flag. Those of a context go to the latest program.
  void set(std::string_view option, std::string_view value);
  // Refuses options that contradict each other.
  void check() const;
};

}  // namespace roster
