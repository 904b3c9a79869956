// The libraries that a program has, which tell whether it is an MPI program, and of which MPI.
#pragma once

#include "world/live.hpp"

namespace roster {

// The paths of its shared libraries, or the name of one that is missing. An MPI that is linked
// statically is named as its archive, such as libmpich.a. Empty for a file that is no ELF program.
List libraries_of_program(LiveWorld& live, const std::string& path);

// Those that this Python loads for mpi4py. Empty if it has no mpi4py.
List libraries_of_mpi4py(LiveWorld& live, const std::string& python);

// Those that the text of /proc/PID/maps or of ldd names.
List libraries_in(std::string_view listing);

bool is_mpi_library(std::string_view path);
bool has_mpi(const List& libraries);

}  // namespace roster
