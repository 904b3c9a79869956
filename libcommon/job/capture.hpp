#pragma once

#include <span>

#include "job/job.hpp"

namespace roster {

// Reads every fact of a recording job, and these further variables, and returns the capture.
// What is broken becomes a warning.
std::string capture_of(Job& job, std::span<const char* const> variables);

}  // namespace roster
