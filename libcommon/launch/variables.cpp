#include "launch/variables.hpp"

#include <array>

#include "hostlist/expression.hpp"
#include "job/network.hpp"
#include "job/rendezvous.hpp"
#include "job/task.hpp"
#include "report/json.hpp"
#include "text/coding.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr std::array offered{"MASTER_ADDR",        "MASTER_PORT",       "PET_MASTER_ADDR",
                             "PET_MASTER_PORT",    "PET_NNODES",        "PET_NPROC_PER_NODE",
                             "PET_NODE_RANK",      "NODE_RANK",         "RANK",
                             "WORLD_SIZE",         "LOCAL_RANK",        "LOCAL_WORLD_SIZE",
                             "NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME"};

// A node's GPUs, else its slots. Off the job's nodes, the first one speaks for all.
Count processes_per_node(Job& job, std::optional<CountRule> rule) {
  const Allocation& allocation = job.allocation();
  if (rule && rule->kind == CountRule::Kind::fixed) return rule->fixed;
  const Count gpus = rule ? Count() : or_unknown(job, [&] { return find_gpus(job).count; });
  if (gpus > 0) return gpus;
  if (allocation.nodes().empty() && !rule) return std::nullopt;
  const std::uint32_t node = allocation.here().value_or(0);
  return NodeCounts(job, rule.value_or(CountRule()), node)[node];
}

std::string needed_address(Job& job) {
  if (!job.notes().quietly([&] { return main_address(job); })) {
    job.nodes();
    fail(
        "this launch spans several hosts and no scheduler lists them; set MASTER_ADDR to rank 0's "
        "host, or ROSTER_MCA_ras_hostfile_path to the launch's host file");
  }
  return *main_address(job);
}

void describe_job(Exports& exports, Job& job) {
  const Allocation& allocation = job.allocation();
  exports.set("ROSTER_SCHEDULER", job.scheduler().name());
  if (!allocation.nodes().empty()) {
    exports.set("ROSTER_NUM_NODES", cat(allocation.nodes().size()));
    exports.set("ROSTER_NODELIST", fold(allocation.nodes().names().list()));
  }
  describe_part(exports, job);
}

void describe_hardware(Exports& exports, Job& job) {
  // A part must not go on with the other parts' GPUs.
  const bool is_whole = job.allocation().share_here().whole();
  const Gpus gpus = is_whole ? or_unknown(job, [&] { return find_gpus(job); }) : find_gpus(job);
  if (gpus.narrowed) exports.replace(gpus.narrowed->name, *gpus.narrowed->value);
  if (const Count device = device_of(job, gpus)) exports.set("ROSTER_DEVICE", cat(*device));
  if (const auto interface = chosen_interface(job)) {
    exports.offer("NCCL_SOCKET_IFNAME", interface->name);
    exports.offer("GLOO_SOCKET_IFNAME", interface->name);
  }
}

void describe_launch(Exports& exports, Job& job, std::optional<CountRule> count) {
  const Launch launch = find_launch(job);
  if (!launch.host_index && launch.hosts > 1 &&
      (job.in_task() || job.setup().allocation_is_from_elsewhere())) {
    job.warn("cannot tell which node ", printable(job.setup().hostname()),
             " is, so NODE_RANK is not set; name it with --mca hostname NAME");
  }
  exports.offer("PET_NNODES", launch.hosts);
  exports.offer("PET_NPROC_PER_NODE", processes_per_node(job, count));
  const char* users_own = job.environment()["NODE_RANK"];
  const Count chosen = users_own != nullptr ? to_integer(users_own) : std::nullopt;
  exports.offer("NODE_RANK", chosen ? chosen : launch.host_index);
  exports.offer("PET_NODE_RANK", chosen ? chosen : launch.host_index);
}

void describe_task(Exports& exports, Job& job) {
  const Task task = task_of(job);
  for (const auto& [name, told] : {std::pair{"RANK", task.rank},
                                   {"WORLD_SIZE", task.size},
                                   {"LOCAL_RANK", task.local_rank},
                                   {"LOCAL_WORLD_SIZE", task.local_size}}) {
    exports.offer(name, told);
    const char* own = job.environment()[name];
    if (told && own != nullptr && *own != '\0' && to_integer(own) != told) {
      job.warn(name, " is already set to ", excerpt(own), " and stays so, but ",
               job.launcher().name(), " says ", *told, "; unset it if it is left over");
    }
  }
  if (task.rank && !task.size && job.environment()["WORLD_SIZE"] == nullptr)
    job.warn(job.launcher().name(),
             " does not tell how many tasks there are; set WORLD_SIZE if your program needs it");
  if (task.local_rank.value_or(0) > 0) return;
  if (const Text doubt = name_that_may_not_resolve(job)) job.warn(*doubt);
}

}  // namespace

std::span<const char* const> user_variables() { return offered; }

void describe_part(Exports& exports, Job& job) {
  const std::string& parts = job.allocation().parts_text();
  if (parts.empty()) return;
  exports.set(cat(parameter_prefix, "part"), parts);
  exports.set(enclosing_part_variable, parts);
}

std::vector<Variable> handoff_variables(Job& job, std::optional<CountRule> count) {
  const std::string address = needed_address(job);
  const std::int64_t port = main_port(job);
  Exports exports(job.environment());
  for (const char* prefix : {"", "PET_"}) {
    exports.offer(cat(prefix, "MASTER_ADDR"), address);
    exports.offer(cat(prefix, "MASTER_PORT"), port);
  }
  describe_job(exports, job);
  describe_hardware(exports, job);
  describe_launch(exports, job, count);
  describe_task(exports, job);
  return std::move(exports).finish();
}

void write_shell_lines(Writer& out, const std::vector<Variable>& variables) {
  for (const auto& [name, value] : variables)
    value ? out.write("export ", name, '=', shell_quoted(*value), '\n')
          : out.write("unset ", name, '\n');
}

void write_json_object(Writer& out, const std::vector<Variable>& variables) {
  const char* before = "{\n";
  for (const auto& [name, value] : variables) {
    if (value)
      out.write(std::exchange(before, ",\n"), "  ", json_string(name), ": ", json_value(value));
  }
  out.write("\n}\n");
}

}  // namespace roster
