#include "job/facts.hpp"

#include "job/cores.hpp"
#include "job/cpu_pool.hpp"
#include "job/gpus.hpp"
#include "job/memory.hpp"
#include "job/network.hpp"
#include "job/rendezvous.hpp"
#include "job/reshape.hpp"
#include "job/task.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

constexpr auto text = ROSTER_TYPE_TEXT;
constexpr auto number = ROSTER_TYPE_NUMBER;
constexpr auto list = ROSTER_TYPE_LIST;
constexpr auto of_job = ROSTER_SCOPE_JOB;
constexpr auto of_node = ROSTER_SCOPE_NODE;
constexpr auto of_host = ROSTER_SCOPE_HOST;
constexpr auto of_task = ROSTER_SCOPE_TASK;
constexpr bool essential = true;

// A fact that a plugin reports, and that needs no rule.
template <int fact>
Value told_text(Job& job) {
  return job.text(fact);
}
template <int fact>
Value told_number(Job& job) {
  return job.number(fact);
}
template <int fact>
Value reported_of_task(Job& job) {
  return job.task_number(fact);
}
template <auto rule>
Value by(Job& job) {
  return rule(job);
}

Count unless_zero(std::int64_t count) { return count > 0 ? Count(count) : std::nullopt; }

Text scheduler(Job& job) {
  job.notes().cite("the plugin that won");
  return job.scheduler().name;
}

Text authority(Job& job) {
  job.notes().cite(job.scheduler().name);
  if (job.has_trait(ROSTER_TRAIT_NO_SCHEDULER)) return "none";
  if (job.has_trait(ROSTER_TRAIT_HINT)) return "hint";
  return job.has_trait(ROSTER_TRAIT_DECLARED) ? "user" : "scheduler";
}

List node_names(Job& job) {
  const NodeTable& nodes = job.readable_nodes();
  List names;
  if (const Text why = job.why_unnamed()) {
    job.warn(*why);
    return names;
  }
  for (const std::string_view name : nodes.names().list()) names.emplace_back(name);
  return names;
}

Count num_nodes(Job& job) { return unless_zero(std::ssize(job.readable_nodes())); }
Count num_slots(Job& job) { return unless_zero(job.readable_nodes().total_slots()); }
Text launch_node(Job& job) { return job.allocation().launch_node(); }

Text hostname(Job& job) {
  const Assignment* given = job.parameters().assignment("hostname");
  job.notes().cite(given != nullptr ? given->origin : "the system");
  return job.setup().hostname();
}

Count node_rank(Job& job) { return job.allocation().here(); }

Text launcher(Job& job) {
  if (!job.in_task()) return std::nullopt;
  job.notes().cite("the launcher that won");
  return job.launcher().name;
}

Count num_task_nodes(Job& job) { return find_launch(job).hosts; }
Count task_node_rank(Job& job) { return find_launch(job).host_index; }
Count port(Job& job) { return main_port(job); }

Count array_index(Job& job) {
  const Count element = job.number(ROSTER_FACT_ARRAY_ELEMENT);
  if (!element) return job.number(ROSTER_FACT_ARRAY_INDEX);
  return element >= 0 ? element : std::nullopt;
}

Count time_left(Job& job) {
  const Count end = job.number(ROSTER_FACT_END_TIME);
  return end ? Count(std::max<std::int64_t>(*end - job.world().now(), 0)) : std::nullopt;
}

Text scratch(Job& job) {
  if (!job.setup().allocation_is_from_elsewhere()) {
    // A record has the directory of the script's host, and a task's own variables have this one's.
    const auto of_this_host = [&] {
      return job.glance_at_scheduler().reading.text(ROSTER_FACT_SCRATCH);
    };
    job.notes().cite(job.scheduler().name);
    if (Text told =
            job_is_recorded(job) ? if_known(job, of_this_host) : job.text(ROSTER_FACT_SCRATCH))
      return told;
  }
  const char* folder = job.environment()["TMPDIR"];
  const bool is_set = folder != nullptr && *folder != '\0';
  job.notes().cite(is_set ? "TMPDIR" : "the default");
  return is_set ? folder : "/tmp";
}

std::optional<List> cpus_of_part(Job& job) {
  const auto cpus = part_cpus(job);
  if (!cpus) return std::nullopt;
  List ids;
  for (const std::uint32_t id : *cpus) ids.push_back(cat(id));
  return ids;
}

std::optional<List> gpu_ids(Job& job) { return find_gpus(job).ids; }

Count device(Job& job) {
  const Gpus gpus = find_gpus(job);
  if (gpus.needs_own_list) {
    job.warn("a process sees only the first MIG instance in ", gpus.origin.variable,
             "; start it with `roster exec` or `roster run`, which give each task its own");
  }
  const Count index = device_of(job, gpus);
  const bool is_dealt = index && gpus.ids->size() > 1 && job.in_task();
  job.notes().cite(is_dealt ? cat(gpus.source, ", dealt by local rank") : gpus.source);
  return index;
}

Text address(Job& job) {
  const auto interface = chosen_interface(job);
  return interface ? Text(interface->address) : std::nullopt;
}

constexpr auto fact_table = std::to_array<Fact>({
    {{"scheduler", text, of_job, "the plugin that gave the allocation"}, by<scheduler>, essential},
    {{"authority", text, of_job, "who lists the nodes: scheduler, user, hint or none"},
     by<authority>},
    {{"job_id", text, of_job, "the job's id"}, told_text<ROSTER_FACT_JOB_ID>},
    {{"job_name", text, of_job, "its name"}, told_text<ROSTER_FACT_JOB_NAME>},
    {{"queue", text, of_job, "its queue or partition"}, told_text<ROSTER_FACT_QUEUE>},
    {{"submit_dir", text, of_job, "the directory from which it was submitted"},
     told_text<ROSTER_FACT_SUBMIT_DIR>},
    {{"array_index", number, of_job, "its index in an array, as the user numbered it"},
     by<array_index>},
    {{"restart_count", number, of_job, "how often it was requeued, from 0"},
     told_number<ROSTER_FACT_RESTART_COUNT>},
    {{"end_time", number, of_job, "when its time limit ends, in Unix seconds"},
     told_number<ROSTER_FACT_END_TIME>},
    {{"time_left", number, of_job, "seconds from now until then"}, by<time_left>},
    {{"num_nodes", number, of_job, "how many nodes there are"}, by<num_nodes>, essential},
    {{"num_slots", number, of_job, "the sum of their slots"}, by<num_slots>, essential},
    {{"launch_node", text, of_job, "a listed host that is no compute node"}, by<launch_node>},
    {{"hostname", text, of_host, "this host's name"}, by<hostname>},
    {{"node_rank", number, of_host, "this host's index in the nodes"}, by<node_rank>},
    {{"cores", number, of_host, "CPUs allocated to the job on this host"}, by<cores_here>},
    {{"task_cores", number, of_host, "CPUs allocated to one task on this host"},
     by<task_cores_here>},
    {{"part_cpus", list, of_host, "this part's CPUs, where parts share a host"}, by<cpus_of_part>},
    {{"memory", number, of_host, "bytes allocated to the job on this host"}, by<memory_here>},
    {{"scratch", text, of_host, "a directory for temporary files on this host"}, by<scratch>},
    {{"address", text, of_host, "its IP address on the network that the parameter interface picks"},
     by<address>},
    {{"gpu_vendor", text, of_host, "nvidia, amd or intel"}, by<gpu_vendor>},
    {{"gpu_ids", list, of_host, "the GPUs that this process can use, in its runtime's order"},
     by<gpu_ids>},
    {{"device", number, of_task, "the index into gpu_ids that this task should select"},
     by<device>},
    {{"launcher", text, of_task, "what started this task"}, by<launcher>, essential},
    {{"rank", number, of_task, "its rank, from 0"}, reported_of_task<ROSTER_FACT_RANK>, essential},
    {{"size", number, of_task, "how many tasks the launch has"},
     reported_of_task<ROSTER_FACT_SIZE>,
     essential},
    {{"local_rank", number, of_task, "its rank among the tasks on this host"},
     reported_of_task<ROSTER_FACT_LOCAL_RANK>,
     essential},
    {{"local_size", number, of_task, "how many tasks this host has"},
     reported_of_task<ROSTER_FACT_LOCAL_SIZE>,
     essential},
    {{"num_task_nodes", number, of_task,
      "the nodes of this launch, which may be fewer than the job's"},
     by<num_task_nodes>},
    {{"task_node_rank", number, of_task, "this host's index among those"}, by<task_node_rank>},
    {{"main_address", text, of_job, "the host on which rank 0 listens"}, by<main_address>},
    {{"main_port", number, of_job, "the port on which it listens"}, by<port>},
    {{"misplaced", text, of_task, "what is wrong, if this is rank 0 and not on the main address"},
     by<misplaced_rank_zero>},
    {{"nodes", list, of_job, "the compute nodes, each once, in the scheduler's order"},
     by<node_names>,
     essential},
});

NodeReader names(Job& job) {
  if (job.why_unnamed()) return {};
  return [&nodes = job.readable_nodes()](std::size_t node) { return Text(nodes.name(node)); };
}
NodeReader slots(Job& job) {
  return [&nodes = job.readable_nodes()](std::size_t node) { return Count(nodes.slots(node)); };
}
template <typename Counts>
NodeReader counts(Job& job) {
  return [&job, all = Counts(job)](std::size_t node) {
    return or_unknown(job, [&] { return all[node]; });
  };
}

constexpr auto node_fact_table = std::to_array<NodeFact>({
    {{"name", text, of_node, "as the scheduler spells it"}, names},
    {{"slots", number, of_node, "how many tasks it is meant to run"}, slots},
    {{"cores", number, of_node, "CPUs allocated on it"}, counts<NodeCores>},
    {{"gpus", number, of_node, "GPUs allocated on it"}, counts<NodeGpus>},
});

template <typename Row>
const Row& find_row(std::span<const Row> table, const char* what, std::string_view name) {
  for (const Row& row : table) {
    if (row.declared.name == name) return row;
  }
  std::vector<std::string_view> known;
  for (const Row& row : table) known.emplace_back(row.declared.name);
  return table[choose(what, name, known)];
}

}  // namespace

Count Value::number() const {
  const auto* held = std::get_if<std::int64_t>(this);
  return held != nullptr ? Count(*held) : std::nullopt;
}

Text Value::text() const {
  if (const auto* held = std::get_if<std::string>(this)) return *held;
  if (const List* items = list()) return join(*items, ",");
  return number() ? Text(cat(*number())) : std::nullopt;
}

std::span<const Fact> facts() { return fact_table; }
std::span<const NodeFact> node_facts() { return node_fact_table; }
const Fact& find_fact(std::string_view name) {
  if (name == "gpus" || name == "slots") {
    fail<UsageError>("each node has its own ", name, "; see `roster hosts --format list --count ",
                     name, '`', name == "gpus" ? ", or `roster gpus` for this process" : "");
  }
  return find_row(facts(), "key", name);
}
const NodeFact& find_node_fact(std::string_view name) {
  return find_row(node_facts(), "key of a node", name);
}

Value value_of(Job& job, const Fact& fact) {
  return fact.essential ? fact.read(job) : or_unknown(job, [&] { return fact.read(job); });
}

NodeReader reader_of(Job& job, const NodeFact& fact) {
  job.readable_nodes();
  NodeReader reader = or_unknown(job, [&] { return fact.open(job); });
  return reader ? reader : [](std::size_t /*node*/) { return Value(); };
}

Answer examine(Job& job, const Fact& fact) {
  Answer answer;
  try {
    answer.value = job.notes().gather(answer.remarks, [&] { return fact.read(job); });
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    answer.error = error.what();
  }
  if (answer.value.index() == 0) answer.remarks.source.clear();
  return answer;
}

}  // namespace roster
