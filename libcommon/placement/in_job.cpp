#include "placement/in_job.hpp"

#include <algorithm>

namespace roster {
namespace {

// A part that shares a node binds to its own cores of it.
std::vector<Ids> share_of(std::vector<Ids> cores, const Share& share) {
  const std::int64_t count = std::ssize(cores);
  const auto first = cores.begin() + share.start(count);
  return {first, first + std::max<std::int64_t>(share.of(count), 1)};
}

}  // namespace

Map place_in_job(const std::vector<Context>& contexts, Job& job) {
  const Allocation& allocation = job.allocation();
  const Pool pool{.nodes = [&]() -> const NodeTable& { return job.nodes(); },
                  .is_job = !allocation.no_scheduler && !allocation.nodes.empty(),
                  .here = allocation.node_rank};
  const auto cores = [&] { return share_of(job.world().cpus().bound_cores(), allocation.share); };
  Map map = place(contexts, pool, cores, job.warnings());
  if (allocation.launch_node) map.set_head(*allocation.launch_node);
  return map;
}

}  // namespace roster
