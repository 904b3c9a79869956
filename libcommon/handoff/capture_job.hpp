#pragma once

#include "job/job.hpp"

namespace roster {

// Makes a recording job read all that any command would, and returns the capture.
// What is broken becomes a warning.
std::string capture_job(Job& job);

}  // namespace roster
