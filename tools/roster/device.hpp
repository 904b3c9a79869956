// Keeps a task's ROSTER_DEVICE from the workers that the task starts on its other GPUs.
#pragma once

#include "api.hpp"

namespace roster::command {

// Unsets it if `command` has torchrun and this task has several GPUs. Otherwise each worker would
// inherit the first.
void keep_device_from_workers(roster_job* job, const Words& command);

}  // namespace roster::command
