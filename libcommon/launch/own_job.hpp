// Makes a task of `roster run` a job of its own, as a line of `roster each` is.
#pragma once

#include "launch/task.hpp"

namespace roster {

// The job has one node, with the task's cores, GPUs and memory, and a port that no other task of
// that node has. The line has no words.
TaskStart start_of_own_job(Job& job);

}  // namespace roster
