// The shared libraries that a program loads, which tell whether it is an MPI program.
#pragma once

#include "job/job.hpp"

namespace roster {

// Their paths, or the name of one that is missing. Empty for a script or a static program.
List libraries_of(Job& job, const std::string& program);

bool is_mpi_library(std::string_view path);

}  // namespace roster
