#include "launch/variables.hpp"

#include <array>

#include "hostlist/expression.hpp"
#include "job/network.hpp"
#include "job/rendezvous.hpp"
#include "job/reshape.hpp"
#include "job/task.hpp"
#include "job/visible.hpp"
#include "launch/second_launcher.hpp"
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
  const bool is_outside_part = allocation.share_here().empty();
  const Count gpus =
      rule ? Count()
      : is_outside_part
          ? if_known(job, [&] { return Count(NodeCounts(job, {CountRule::Kind::gpus}, 0)[0]); })
          : or_unknown(job, [&] { return find_gpus(job).count; });
  if (gpus > 0) return gpus;
  if (allocation.nodes().empty() && !rule) return std::nullopt;
  const std::uint32_t node = allocation.here().value_or(0);
  return NodeCounts(job, rule.value_or(CountRule()), node)[node];
}

std::string needed_address(Job& job) {
  if (!job.notes().quietly([&] { return main_address(job); })) {
    job.nodes();
    if (const Text why = job.why_unnamed())
      fail(*why, advice_without_names(job.allocation().span().first_node));
    fail(
        "this launch spans several hosts and no scheduler lists them; set MASTER_ADDR to rank 0's "
        "host, or ROSTER_MCA_ras_hostfile_path to the launch's host file");
  }
  return *main_address(job);
}

void describe_job(Changes& changes, Job& job) {
  const Allocation& allocation = job.allocation();
  changes.set("ROSTER_SCHEDULER", job.scheduler().name);
  if (allocation.nodes().empty()) return;
  changes.set("ROSTER_NUM_NODES", cat(allocation.nodes().size()));
  // `run` has folded the list once for all its tasks.
  if (job.setup().is_arriving()) {
    changes.keep("ROSTER_NODELIST");
  } else if (!job.why_unnamed()) {
    changes.set("ROSTER_NODELIST", fold(allocation.nodes().names().list()));
  }
}

void describe_part(Changes& changes, Job& job) {
  const std::string& parts = job.allocation().parts_text();
  if (parts.empty()) return;
  changes.set(part_parameter_variable, parts);
  changes.set(part_variable, parts);
  changes.record.part = {*changes.record.writer, parts};
  // A step sees neither the job's slots nor its GPUs, and its share of a node follows from those.
  if (changes.record.job || job.scheduler().fault() || job.allocation().nodes().empty()) return;
  if (record_job(job, {}, changes).nodes.size() > most_recorded_node_bytes) {
    changes.record.job.reset();
    changes.record.node.reset();
  }
}

void describe_hardware(Changes& changes, Job& job) {
  if (const Count device = device_of(job, or_unknown(job, [&] { return find_gpus(job); })))
    set_device(job, *device, changes);
  if (const auto interface = chosen_interface(job)) {
    changes.offer("NCCL_SOCKET_IFNAME", interface->name);
    changes.offer("GLOO_SOCKET_IFNAME", interface->name);
  }
}

void describe_launch(Changes& changes, Job& job, std::optional<CountRule> count) {
  const LaunchHosts launch = find_launch(job);
  if (!launch.host_index && launch.hosts > 1 &&
      (job.in_task() || job.setup().allocation_is_from_elsewhere())) {
    job.warn("cannot tell which node ", printable(job.setup().hostname()),
             " is, so NODE_RANK is not set; name it with --mca hostname NAME");
  }
  changes.offer("PET_NNODES", launch.hosts);
  changes.offer("PET_NPROC_PER_NODE", processes_per_node(job, count));
  const char* users_own = job.environment()["NODE_RANK"];
  const Count chosen = users_own != nullptr ? to_integer(users_own) : std::nullopt;
  changes.offer("NODE_RANK", chosen ? chosen : launch.host_index);
  changes.offer("PET_NODE_RANK", chosen ? chosen : launch.host_index);
}

void replace_platforms_variables(Changes& changes, Job& job, const std::string& address,
                                 std::int64_t port) {
  const LaunchHosts launch = find_launch(job);
  changes.set("PET_NNODES", cat(launch.hosts.value_or(1)));
  for (const char* prefix : {"", "PET_"}) {
    changes.set(cat(prefix, "MASTER_ADDR"), address);
    changes.set(cat(prefix, "MASTER_PORT"), cat(port));
    if (launch.host_index) changes.set(cat(prefix, "NODE_RANK"), cat(*launch.host_index));
  }
}

void describe_task(Changes& changes, Job& job) {
  const Task task = task_of(job);
  for (const auto& [name, told] : {std::pair{"RANK", task.rank},
                                   {"WORLD_SIZE", task.size},
                                   {"LOCAL_RANK", task.local_rank},
                                   {"LOCAL_WORLD_SIZE", task.local_size}}) {
    changes.offer(name, told);
    const char* own = job.environment()[name];
    if (told && own != nullptr && *own != '\0' && to_integer(own) != told) {
      job.warn(name, " is already set to ", excerpt(own), " and stays so, but ",
               job.launcher().name, " says ", *told, "; unset it if it is left over");
    }
  }
  if (task.rank && !task.size && job.environment()["WORLD_SIZE"] == nullptr)
    job.warn(job.launcher().name,
             " does not tell how many tasks there are; set WORLD_SIZE if your program needs it");
  if (task.local_rank.value_or(0) > 0) return;
  if (const Text doubt = name_that_may_not_resolve(job)) job.warn(*doubt);
}

}  // namespace

const char* advice_without_names(std::size_t first_node) {
  return first_node == 0 ? "; set MASTER_ADDR to the first node's address"
                         : "; a launch on several nodes must start on the first";
}

std::span<const char* const> user_variables() { return offered; }

Changes start_changes(Job& job, const Record* earlier) {
  if (earlier != nullptr) return {job.environment(), *earlier};
  const Inheritance& inherited = job.inheritance();
  Changes changes(job.environment(), inherited.record);
  changes.record.writer = inherited.self;
  changes.record.launch.reset();
  if (inherited.is_from_another_job) changes.clear_exports(true);
  if (inherited.has_stale_task) {
    changes.record.writer->task.clear();
    if (const Detection& stale = job.live_launcher(); stale.plugin != job.scheduler().plugin) {
      for (const std::string& name : stale.reading.variables_read) changes.unset(name);
    }
  }
  return changes;
}

JobSection& record_job(Job& job, std::vector<Block> blocks, Changes& changes) {
  Record& record = changes.record;
  const Allocation& allocation = job.allocation();
  const Whereabouts& where = allocation.whereabouts();
  JobSection section = section_of(job.scheduler());
  section.writer = *record.writer;
  section.writer.step.clear();
  section.hostname =
      job_is_recorded(job) ? job.record().job->hostname : job.setup().around_allocation().hostname;
  section.node = where.readers_node;
  section.nodes = pack_nodes(job.scheduler().reading, std::move(blocks));
  if (where.here) record.node = {*record.writer, *where.here};
  if (!allocation.parts_text().empty()) record.part = {*record.writer, allocation.parts_text()};
  return record.job.emplace(std::move(section));
}

void set_device(Job& job, std::int64_t device, Changes& changes) {
  const auto& task = job.record().task;
  task && task->hides_device&& has_several_gpus(job) ? changes.unset(device_variable)
                                                     : changes.set(device_variable, cat(device));
}

void add_gpu_list(Job& job, const GpuSection& list, Changes& changes) {
  const TextMap before = gpu_variables_in(job.world());
  const bool is_shared = !job.allocation().share_here().whole();
  for (const char* name : visibility_variables()) {
    const auto wanted = list.variables.find(name);
    if (wanted == list.variables.end()) {
      changes.unset(name);
    } else if (!before.contains(name) || before.at(name) != wanted->second ||
               (name == list.variable && is_shared)) {
      changes.put(name, wanted->second);
    }
  }
  if (list.variables.contains(list.variable) &&
      (is_shared || list.is_tasks_own || job.record().line))
    changes.copy_into_containers({list.variable});
  changes.record.gpus.reset();
  if (list.variables.empty() ||
      (list.variables == list.found_variables && !changes.record.job && !list.is_tasks_own))
    return;
  changes.record.gpus.emplace(list).writer = *changes.record.writer;
}

void add_part_variables(Job& job, Changes& changes) {
  describe_part(changes, job);
  const auto found = [&] { return std::optional(find_gpus(job)); };
  // A part must not go on with the other parts' GPUs.
  if (const auto gpus = job.allocation().share_here().whole() ? or_unknown(job, found) : found())
    add_gpu_list(job, gpus->origin, changes);
}

void add_task_variables(Job& job, std::optional<CountRule> count, Changes& changes) {
  const std::string address = needed_address(job);
  const std::int64_t port = main_port(job);
  for (const char* prefix : {"", "PET_"}) {
    changes.offer(cat(prefix, "MASTER_ADDR"), address);
    changes.offer(cat(prefix, "MASTER_PORT"), port);
  }
  describe_job(changes, job);
  add_part_variables(job, changes);
  describe_hardware(changes, job);
  describe_launch(changes, job, count);
  describe_task(changes, job);
  if (is_part_on_platform(job)) replace_platforms_variables(changes, job, address, port);
  changes.renew_copies_in_containers();
  changes.clear_exports(false);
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
