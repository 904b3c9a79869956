// The shared libraries that a program loads, which tell whether it is an MPI program.
#pragma once

#include "job/job.hpp"

namespace roster {

// Their paths, or the name of one that is missing. Empty for a script or a static program. A
// wrapper has those of the first MPI program whose path is among its words, or with `is_mpi` in its
// script.
List libraries_of_command(Job& job, const List& command, bool is_mpi);

bool is_mpi_library(std::string_view path);

}  // namespace roster
