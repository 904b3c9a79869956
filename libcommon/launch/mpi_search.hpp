// Looks for an MPI program behind a command's wrappers, shell code and scripts.
#pragma once

#include "world/live.hpp"

namespace roster {

// The libraries of the first that it finds, or none.
List libraries_of_command(LiveWorld& live, const List& command);

}  // namespace roster
