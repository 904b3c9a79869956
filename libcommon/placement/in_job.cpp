#include "placement/in_job.hpp"

#include <algorithm>

#include "job/cores.hpp"
#include "job/cpu_pool.hpp"

namespace roster {
namespace {

NodeModel model_of(Job& job, const std::optional<Ids>& part) {
  const Layout& layout = job.world().layout();
  Cores cores = cores_within(layout, part ? set_of(*part) : layout.bound);
  if (cores.empty()) fail("there is no CPU to bind to");
  return {std::move(cores), !layout.domains.empty()};
}

// A part that shares a node binds to its own cores of it.
NodeModel model_of_jobs_nodes(Job& job) {
  const Allocation& allocation = job.allocation();
  NodeModel model = model_of(job, part_cpus(job));
  const NodeTable& nodes = allocation.nodes();
  if (const Count cpus = or_unknown(job, [&] { return task_cores_here(job); })) {
    const std::int64_t slots = nodes.empty() ? 1 : nodes.slots(allocation.here().value_or(0));
    model.cores_per_rank = std::max<std::int64_t>(cores_for_cpus(*cpus, slots, model.cores), 1);
  }
  return model;
}

Map place_with(const std::vector<Context>& contexts, Pool pool,
               const std::function<NodeModel()>& model, Job& job) {
  pool.open = [&](const std::string& path) { return job.setup().open_argument(path); };
  Warnings warnings;
  Map map = place(contexts, pool, model, warnings);
  job.notes().warn(warnings);
  return map;
}

}  // namespace

Map place_in_job(const std::vector<Context>& contexts, Job& job) {
  const bool listed = job.notes().quietly([&] { return !job.readable_nodes().empty(); });
  const Allocation& allocation = job.notes().quietly([&]() -> auto& { return job.allocation(); });
  Map map = place_with(
      contexts,
      {.nodes = [&]() -> const NodeTable& { return job.named_nodes(); },
       .is_job = listed && !job.has_trait(ROSTER_TRAIT_NO_SCHEDULER),
       .here = allocation.here(),
       .order_is_used = [&] { job.reported(ROSTER_FACT_ORDER); }},
      [&] { return model_of_jobs_nodes(job); }, job);
  // Its warnings come last: where the nodes were needed and unknown, they are in the error.
  if (const Text& head = job.allocation().launch_node()) map.set_head(*head);
  return map;
}

Map place_on_slots(const std::vector<Context>& contexts, const NodeTable& slots, Job& job) {
  return place_with(
      contexts,
      {.nodes = [&]() -> const NodeTable& { return slots; },
       .is_job = true,
       .keeps_all_nodes = true,
       .here = job.allocation().here()},
      [&] { return model_of_jobs_nodes(job); }, job);
}

Map place_on_pool(const std::vector<Context>& contexts, Pool pool, Job& job) {
  return place_with(contexts, std::move(pool), [&] { return model_of(job, {}); }, job);
}

}  // namespace roster
