// What a process does that a launcher has just started for `roster run` or `roster shell`.
#pragma once

#include "launch/bind.hpp"
#include "launch/line.hpp"

namespace roster {

struct TaskStart {
  CommandLine line;
  Affinity affinity;
};

// A setting of the launch, or the task's "rank" or "step". It answers even where the task cannot
// start, so that the failure can be reported.
Text task_setting(Job& job, const std::string& key);

// `words` are the arguments of `roster task`.
TaskStart start_of_task(Job& job, const List& words);

}  // namespace roster
