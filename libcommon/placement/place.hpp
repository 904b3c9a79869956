// Places ranks on nodes, keeping each context's own order.
#pragma once

#include "placement/context.hpp"
#include "placement/seating.hpp"
#include "rankmap/map.hpp"

namespace roster {

// `model` is called only if a context binds, or counts sockets or domains.
Map place(const std::vector<Context>& contexts, const Pool& pool,
          const std::function<NodeModel()>& model, Warnings& warnings);

}  // namespace roster
