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

Map place_with(const std::vector<Context>& contexts, Pool pool, const Share& share, Job& job) {
  pool.open = [&](const std::string& path) { return job.setup().open_argument(path); };
  const auto cores = [&] { return share_of(job.world().cpus().bound_cores(), share); };
  Warnings warnings;
  Map map = place(contexts, pool, cores, warnings);
  job.notes().warn(warnings);
  return map;
}

}  // namespace

Map place_in_job(const std::vector<Context>& contexts, Job& job) {
  const bool listed = job.notes().quietly([&] { return !job.readable_nodes().empty(); });
  const Allocation& allocation = job.notes().quietly([&]() -> auto& { return job.allocation(); });
  Map map = place_with(contexts,
                       {.nodes = [&]() -> const NodeTable& { return job.nodes(); },
                        .is_job = listed && !job.has_trait(ROSTER_TRAIT_NO_SCHEDULER),
                        .here = allocation.here(),
                        .order_is_used = [&] { job.told(ROSTER_FACT_ORDER); }},
                       allocation.share_here(), job);
  // Its warnings come last: where the nodes were needed and unknown, they are in the error.
  if (const Text& head = job.allocation().launch_node()) map.set_head(*head);
  return map;
}

Map place_on_pool(const std::vector<Context>& contexts, Pool pool, Job& job) {
  return place_with(contexts, std::move(pool), {}, job);
}

}  // namespace roster
