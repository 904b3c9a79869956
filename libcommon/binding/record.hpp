// What a binding leaves in the environment, so that a later one knows it. A task is then not bound
// twice, and OpenMP's variables from an outer binding are not taken for the user's.
#pragma once

#include <array>

#include "job/job.hpp"

namespace roster {

inline constexpr const char* bound_variable = "ROSTER_BOUND";
inline constexpr std::array openmp_variables{"OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND"};

// `given` are those of OpenMP's that the binding sets.
Variable record_binding(Job& job, const Ids& cpus, const std::vector<Variable>& given);

// Whether this very task has been bound, and is still within those CPUs.
bool is_bound_already(Job& job, const Layout& layout);

// Whether the variable still holds what a binding gave it.
bool is_from_binding(Job& job, const std::string& name);

}  // namespace roster
