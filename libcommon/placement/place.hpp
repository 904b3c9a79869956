// Places ranks on nodes, keeping each context's own order.
#pragma once

#include "placement/context.hpp"
#include "placement/map.hpp"
#include "text/idset.hpp"

namespace roster {

// `cores` gives the cores of every node, and is called only if a context binds.
Map place(const std::vector<Context>& contexts, const Pool& pool,
          const std::function<std::vector<Ids>()>& cores, Warnings& warnings);

}  // namespace roster
