// Looks for an MPI program behind a command's wrappers, shell code and scripts.
#pragma once

#include "world/live.hpp"

namespace roster {

struct Findings {
  List libraries;                 // of its MPI programs, if it has any
  bool has_several_mpis = false;  // and the libraries then tell only that it is some MPI
  List words;                     // those of its shell scripts too
};

Findings search_command(LiveWorld& live, const List& command, bool looks_for_mpi);

}  // namespace roster
