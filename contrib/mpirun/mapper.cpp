// Places mpirun's ranks by roster's rules, on the nodes that mpirun knows: from a scheduler, or
// from its own reading of host files.
#include <algorithm>
#include <cstdlib>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "api.hpp"
#include "mpirun.h"

using namespace roster::mpirun;

namespace {

using Plan = std::unique_ptr<roster_plan, Destroy<roster_plan_destroy>>;
using Map = std::unique_ptr<roster_map, Destroy<roster_map_destroy>>;
using Turns = std::vector<std::pair<std::int64_t, std::int64_t>>;  // node and slots

Turns turns_of(roster_job* job) {
  Turns turns;
  const auto add = [](void* all, std::int64_t node, std::int64_t slots) {
    static_cast<Turns*>(all)->emplace_back(node, slots);
  };
  check(roster_job_turns(job, add, &turns));
  return turns;
}

// mpirun's node for each of the job's, or null.
std::vector<const mpirun_node*> nodes_of(roster_job* job, std::span<const mpirun_node> pool) {
  if (job == nullptr) return {};
  std::vector<const mpirun_node*> nodes(std::max<std::int64_t>(number_of(job, "num_nodes"), 0));
  for (const mpirun_node& node : pool) {
    std::int64_t index = number_of(job, "node_rank");
    if (!node.is_here) check(roster_job_find_node(job, node.name, &index));
    if (index != ROSTER_UNKNOWN) nodes.at(index) = &node;
  }
  return nodes;
}

// In the order of `job`, which may be null. Open MPI's count of slots stands, also where another
// reader than roster's made it.
void add_nodes(roster_plan* plan, const mpirun_launch& launch, roster_job* job) {
  const std::span pool(launch.nodes, launch.node_count);
  std::unordered_map<const mpirun_node*, std::int64_t> given;
  const auto give = [&](const mpirun_node* node, std::int64_t most) {
    const std::int64_t slots = std::min(most, node->slots - given[node]);
    if (slots == 0) return;
    const std::int64_t others = given[node] == 0 ? std::max(node->in_use, 0) : 0;
    check(roster_plan_add_node(plan, node->name, slots, others,
                               node->is_here ? ROSTER_NODE_IS_HERE : 0));
    given[node] += slots;
  };
  const auto listed = nodes_of(job, pool);
  const bool interleaved = std::string_view(launch.policy) == "seq" && !listed.empty();
  for (const auto& [index, slots] : interleaved ? turns_of(job) : Turns()) {
    if (listed[index] != nullptr) give(listed[index], slots);
  }
  for (const mpirun_node* node : listed) {
    if (node != nullptr) give(node, node->slots);
  }
  for (const mpirun_node& node : pool) give(&node, node.slots);
}

void add_context(roster_plan* plan, const mpirun_launch& launch, const mpirun_program& program) {
  const auto set = [&](const char* option, const char* value) {
    if (value != nullptr) check(roster_plan_set(plan, option, value));
  };
  check(roster_plan_add_context(plan, program.name));
  if (program.ranks > 0) set("np", std::to_string(program.ranks).c_str());
  set("map-by", launch.policy);
  set("oversubscribe", launch.oversubscribe ? "true" : "false");
  set("hostfile", program.hostfile);
  set("host", program.hosts);
}

Map place(const mpirun_launch& launch) {
  if (launch.node_count == 0) throw std::runtime_error("mpirun has no node that may take ranks");
  const Job job = launch.in_job ? open_job(launch.keeps_domains) : nullptr;
  // The reader has told the warnings about the nodes.
  if (job) number_of(job.get(), "num_nodes");
  const std::int64_t earlier = roster_job_number(job.get(), ROSTER_WARNING_COUNT);

  roster_plan* plan = nullptr;
  check(roster_plan_create(&plan));
  const Plan owner(plan);
  add_nodes(plan, launch, job.get());
  for (const mpirun_program& program : std::span(launch.programs, launch.program_count))
    add_context(plan, launch, program);
  roster_map* map = nullptr;
  check(roster_map_place(job.get(), plan, &map));
  report_warnings(job.get(), earlier);
  return Map(map);
}

// mpirun's handle for each of the map's nodes.
std::vector<void*> handles_in(const roster_map* map, const mpirun_launch& launch) {
  std::unordered_map<std::string_view, void*> by_name;
  void* here = nullptr;
  for (const mpirun_node& node : std::span(launch.nodes, launch.node_count)) {
    by_name.emplace(node.name, node.handle);
    if (node.is_here) here = node.handle;
  }
  std::vector<void*> handles(roster_map_number(map, ROSTER_MAP_NODES));
  for (std::int64_t index = 0; index < std::ssize(handles); ++index) {
    const char* name = nullptr;
    check(roster_map_node_text(map, index, "name", &name));
    const auto found = by_name.find(name);
    if (found == by_name.end() && (here == nullptr || !launch.is_local(name)))
      throw std::runtime_error(std::string(name) + " is not among the nodes that mpirun may use");
    handles[index] = found != by_name.end() ? found->second : here;
  }
  return handles;
}

}  // namespace

mpirun_rank* mpirun_place(const mpirun_launch* launch, size_t* count) {
  return guarded<mpirun_rank*>(nullptr, [&] {
    const Map map = place(*launch);
    const std::vector<void*> handles = handles_in(map.get(), *launch);
    const std::int64_t size = roster_map_number(map.get(), ROSTER_MAP_RANKS);
    std::unique_ptr<mpirun_rank, Destroy<std::free>> memory(
        static_cast<mpirun_rank*>(std::calloc(size, sizeof(mpirun_rank))));
    if (!memory) throw std::bad_alloc();
    const std::span ranks(memory.get(), size);
    std::unordered_map<void*, int> on_node;
    for (std::int64_t index = 0; index < size; ++index) {
      roster_rank rank{};
      check(roster_map_get_rank(map.get(), index, &rank));
      void* node = handles[rank.node];
      ranks[index] = {node, static_cast<int>(rank.context), on_node[node]++};
    }
    for (mpirun_rank& rank : ranks) rank.local_size = on_node[rank.node];
    *count = size;
    return memory.release();
  });
}
