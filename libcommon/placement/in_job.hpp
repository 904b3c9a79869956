#pragma once

#include "job/job.hpp"
#include "placement/place.hpp"

namespace roster {

// Places the contexts on the job's nodes. The launch node, if there is one, is the head.
Map place_in_job(const std::vector<Context>& contexts, Job& job);

}  // namespace roster
