// The line of `roster shell`.
#pragma once

#include "launch/line.hpp"

namespace roster {

// Runs shell code on one of the job's nodes: by the scheduler if it can, else by ssh. With `self`,
// the path of the roster command there, the job and its part go along.
CommandLine shell_line(Job& job, const Text& self, const std::string& host,
                       const std::string& code);

}  // namespace roster
