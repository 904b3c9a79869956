// Plans, and placing them.
#include "capi/job.hpp"
#include "capi/map.hpp"
#include "placement/in_job.hpp"
#include "text/limits.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_plan {
  struct Node {
    std::string name;
    std::int64_t slots;
    std::int64_t other_ranks;
    bool is_here;
  };
  std::vector<Context> contexts;
  std::vector<Node> nodes;
};

namespace {

Map place_plan(const roster_plan& plan, Job& job) {
  if (plan.nodes.empty()) return place_in_job(plan.contexts, job);
  NodeTable nodes;
  Pool pool{.nodes = [&]() -> const NodeTable& { return nodes; }, .is_job = true};
  for (const roster_plan::Node& node : plan.nodes) {
    const std::uint32_t index = nodes.add(node.name, node.slots);
    pool.taken.set(index, pool.taken[index].value_or(0) + node.other_ranks);
    if (node.is_here) pool.here = index;
  }
  return place_on_pool(plan.contexts, std::move(pool), job);
}

}  // namespace

roster_status roster_plan_create(roster_plan** plan) {
  return guarded([&] {
    require(plan);
    *plan = new roster_plan;
  });
}

void roster_plan_destroy(roster_plan* plan) { delete plan; }

roster_status roster_plan_add_context(roster_plan* plan, const char* label) {
  return guarded([&] {
    require(plan);
    plan->contexts.push_back({.label = label != nullptr ? label : ""});
  });
}

roster_status roster_plan_set(roster_plan* plan, const char* option, const char* value) {
  return guarded([&] {
    require(plan, option, value);
    if (plan->contexts.empty()) fail<UsageError>("add a context before setting its options");
    plan->contexts.back().set(option, value);
  });
}

roster_status roster_plan_add_node(roster_plan* plan, const char* name, int64_t slots,
                                   int64_t other_ranks, unsigned flags) {
  return guarded([&] {
    require(plan, name);
    check_index(other_ranks, max_ranks, "count of other ranks");
    plan->nodes.push_back({name, slots, other_ranks, (flags & ROSTER_NODE_IS_HERE) != 0});
  });
}

roster_status roster_map_place(roster_job* job, const roster_plan* plan, roster_map** map) {
  return guarded([&] {
    require(plan, map);
    if (plan->nodes.empty()) require(job);
    *map = new roster_map{use_or_bare(job, [&](Job& read) { return place_plan(*plan, read); })};
  });
}
