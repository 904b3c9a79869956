// The line that has the job's launcher start its tasks.
#pragma once

#include "launch/line.hpp"
#include "launch/request.hpp"

namespace roster {

CommandLine launch_line(Job& job, const RunRequest& request);

}  // namespace roster
