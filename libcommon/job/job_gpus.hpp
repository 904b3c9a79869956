// Which of this host's GPUs are the job's, by its variables, its scheduler and the device files.
#pragma once

#include "job/gpus.hpp"
#include "job/visible.hpp"

namespace roster {

// Nothing if no variable of the host's vendor is set.
std::optional<Visible> gpus_by_variables(Job& job, const TextMap& variables);

// They are in the result's origin, if their ids are known.
Gpus find_jobs_gpus(Job& job, const TextMap& variables);

}  // namespace roster
