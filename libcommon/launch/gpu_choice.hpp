// The GPUs that the user chose in the job script, as positions that hold on every node.
#pragma once

#include "job/job.hpp"

namespace roster {

// Fills in the launch's members about GPUs.
void note_chosen_gpus(Job& job, LaunchSection& launch);

// How many are left of the `granted` GPUs of a node, of which the part has this share.
std::int64_t count_chosen_gpus(const LaunchSection& launch, std::int64_t granted,
                               const Share& share);

}  // namespace roster
