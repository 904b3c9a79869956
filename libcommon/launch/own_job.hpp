// What the lines get that this process runs for `roster each`.
#pragma once

#include "launch/task.hpp"

namespace roster {

// Makes this task a job of its own, which has one node, with the task's cores, GPUs and memory, and
// a port that no other task of that node has. The line has no words.
TaskStart start_of_own_job(Job& job);

// The same for lines that have the job's part, and start their own tasks in it.
TaskStart start_of_own_part(Job& job);

}  // namespace roster
