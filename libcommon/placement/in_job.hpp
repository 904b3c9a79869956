#pragma once

#include "job/job.hpp"
#include "placement/place.hpp"

namespace roster {

// Places the contexts on the job's nodes. The launch node, if there is one, is the head.
Map place_in_job(const std::vector<Context>& contexts, Job& job);

// Places them on other slots of the job's nodes. The map has all of those nodes, in their order.
Map place_on_slots(const std::vector<Context>& contexts, const NodeTable& slots, Job& job);

// Places them on a runtime's own nodes. The job only opens files, and takes the warnings.
Map place_on_pool(const std::vector<Context>& contexts, Pool pool, Job& job);

}  // namespace roster
