#include "grant.hpp"

#include "hostlist/expression.hpp"
#include "text/idset.hpp"

namespace roster::plugin::slurm {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
// Slurm gives a job with no time limit this long.
constexpr std::int64_t year = std::int64_t{365} * 24 * 3600;

// "[type:]count,...", or "gres/gpu[:type]=count" among other resources. A type alone stands for
// one.
std::int64_t count_gpus(std::string_view text, std::string_view prefix) {
  std::int64_t count = 0;
  for (const std::string_view kind : split(text, ",")) {
    if (kind.find(prefix) == std::string_view::npos) continue;
    const std::string_view last = kind.substr(kind.find_last_of(":=") + 1);
    const bool is_type = kind.find('=') == std::string_view::npos &&
                         last.find_first_not_of("0123456789-.") != std::string_view::npos;
    count += is_type ? 1 : parse_integer(last, 0, max_nodes);
  }
  return count;
}

Count requested_gpus(const Setting& request, std::string_view prefix = "") {
  if (!request) return std::nullopt;
  return request.parse([&](std::string_view text) { return count_gpus(text, prefix); });
}

// A step without GPUs still has the job's SLURM_JOB_GPUS, and a script may have inherited a step's.
Setting gpu_ids(const Host& host, bool in_step) {
  if (in_step) return host.variable("SLURM_STEP_GPUS");
  return host.variable("ENVIRONMENT").text() == "BATCH"
             ? host.variable("SLURM_JOB_GPUS")
             : host.any_variable({"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"});
}

Count gpus_here(const Host& host, bool in_step) {
  const auto told = [&](const Setting& source, Count count) {
    host.cite(ROSTER_FACT_GPUS_HERE, source.name());
    return count;
  };
  if (const Setting count = host.variable("SLURM_GPUS_ON_NODE")) return told(count, count.number());
  const Setting ids = gpu_ids(host, in_step);
  if (ids) return told(ids, std::ssize(ids.parse(parse_ids)));
  if (in_step && host.variable("SLURM_JOB_GPUS")) return told(ids, 0);
  const Setting request = host.variable("SLURM_GPUS_PER_NODE");
  return request ? told(request, requested_gpus(request)) : std::nullopt;
}

// 0 stands for all that the node has.
Count bytes_of(const Setting& mebibytes) {
  const std::int64_t size = mebibytes.number().value_or(0);
  return size > 0 ? Count(size * mebibyte) : std::nullopt;
}

void report_memory(const Host& host) {
  List sources;
  for (const auto& [fact, name] : {std::pair{ROSTER_FACT_MEMORY_PER_NODE, "SLURM_MEM_PER_NODE"},
                                   {ROSTER_FACT_MEMORY_PER_CORE, "SLURM_MEM_PER_CPU"},
                                   {ROSTER_FACT_MEMORY_PER_GPU, "SLURM_MEM_PER_GPU"}}) {
    const Count bytes = bytes_of(host.variable(name));
    host.set(fact, bytes);
    if (bytes) host.cite(fact, sources.emplace_back(name));
  }
  // 22.05 sets none in a job that srun itself made.
  if (sources.empty() && host.variable("SLURM_STEP_NODELIST") && !host.variable("ENVIRONMENT"))
    host.can_ask_for({ROSTER_FACT_MEMORY_HERE});
  if (sources.size() > 1) {
    host.warn_of(ROSTER_FACT_MEMORY_HERE, join(sources, " and "),
                 " are set, as where one job submitted another; assuming the smaller");
    host.can_ask_for({ROSTER_FACT_MEMORY_HERE});
  }
}

// The plain variables are the first component's alone.
void report_components_memory(const Host& host, const Job& job) {
  for (const Component& part : job.components) {
    const Setting per_node = host.variable("SLURM_MEM_PER_NODE" + part.suffix);
    const Setting per_cpu = host.variable("SLURM_MEM_PER_CPU" + part.suffix);
    const Counts cpus = per_cpu ? read_counts(part.cpus, part.names.size()) : Counts();
    for (std::size_t i = 0; i < part.names.size(); ++i) {
      const Count bytes = per_cpu
                              ? Count(std::min(*per_cpu.number() * cpus[i], max_ranks) * mebibyte)
                              : bytes_of(per_node);
      const auto node = host.find_node(part.names[i]);
      if (node && bytes > 0) host.set_node(*node, ROSTER_NODE_FACT_MEMORY, *bytes);
    }
    if (per_node || per_cpu)
      host.cite(ROSTER_FACT_MEMORY_HERE, (per_cpu ? per_cpu : per_node).name());
  }
}

void report_end(const Host& host) {
  const Setting end = host.variable("SLURM_JOB_END_TIME");
  if (!end) {
    host.can_ask_for({ROSTER_FACT_END_TIME});
  } else if (const Count start = host.variable("SLURM_JOB_START_TIME").number(0, UINT32_MAX);
             !start || end.number(0, INT64_MAX) != *start + year) {
    host.tell(ROSTER_FACT_END_TIME, end, 0, INT64_MAX);
  }
}

// The bare id of an array's last element stands for the whole array.
std::string id_for_clients(const Host& host) {
  const Setting id = read_job(host).id;
  if (!all_digits(id.text())) return "";
  const Setting index = host.variable("SLURM_ARRAY_TASK_ID");
  const bool is_array =
      all_digits(index.text()) && id.text() == host.variable("SLURM_ARRAY_JOB_ID").text();
  return is_array ? cat(id.text(), '_', index.text()) : std::string(id.text());
}

// A line for each component: "END LIMIT".
std::string read_end(const Host& host, std::string_view reply) {
  Count end;
  const auto lines = split(reply, "\n");
  if (lines.empty()) fail("it does not know the job");
  for (std::string_view line : lines) {
    const std::string_view time = take_word(line);
    if (trim(line) != "UNLIMITED") end = least(end, parse_integer(time, 0, INT64_MAX));
  }
  host.set(ROSTER_FACT_END_TIME, end);
  host.cite(ROSTER_FACT_END_TIME, "squeue");
  return std::string(reply);
}

// The value of the first word KEY=VALUE.
std::string_view field(std::string_view line, std::string_view key) {
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    if (cut(word, '=').first == key) return cut(word, '=').second;
  }
  return {};
}

// Of "Nodes=n[1-2] CPU_IDs=0-1 Mem=0 GRES=gpu:a100:2(IDX:0-1),nic:1(IDX:0)". A node has no memory
// there if the site does not count it. Returns the line as a capture needs it.
std::string read_nodes_line(const Host& host, std::string_view line, List& names) {
  std::int64_t gpus = 0;
  for (const std::string_view item : split(line.substr(line.rfind('=') + 1), ",()")) {
    if (item.starts_with("gpu:")) gpus += count_gpus(item, "");
    // Unless the site has changed that, a job's shards on a node are of one GPU.
    if (item.starts_with("shard:") && shares_gpus(host)) gpus = 1;
  }
  const std::string mebibytes(field(line, "Mem"));
  const Count bytes = bytes_of(Setting("Mem", mebibytes.c_str()));
  for (const std::string_view name : expand(field(line, "Nodes"))) {
    const auto node = host.find_node(names.emplace_back(name));
    if (node && host.wanted() == ROSTER_FACT_GPUS_ELSEWHERE)
      host.set_node(*node, ROSTER_NODE_FACT_GPUS, gpus);
    if (node && bytes && host.wanted() == ROSTER_FACT_MEMORY_HERE)
      host.set_node(*node, ROSTER_NODE_FACT_MEMORY, *bytes);
  }
  return cat("Nodes=", field(line, "Nodes"), " CPU_IDs= Mem=", mebibytes, " GRES=gpu:", gpus, '\n');
}

// Reports only the fact that is wanted, since the variables may know better of the others.
std::string read_job_record(const Host& host, std::string_view reply) {
  std::string needed;
  List names;
  List ids;
  for (const std::string_view line : split(reply, "\n")) {
    if (line.starts_with("JobId=")) {
      needed += cat("JobId=", ids.emplace_back(field(line, "JobId")), '\n');
    } else if (line.starts_with("Nodes=") && line.find(" CPU_IDs=") != std::string_view::npos) {
      needed += read_nodes_line(host, line, names);
    } else if (line.starts_with("NumNodes=")) {
      const std::string cpus(field(line, "CPUs/Task"));
      needed += cat("NumNodes= CPUs/Task=", cpus, '\n');
      if (host.wanted() == ROSTER_FACT_TASK_CORES)
        host.tell(ROSTER_FACT_TASK_CORES, Setting("scontrol", cpus.c_str()), 1);
    }
  }
  if (names.empty()) fail("expected lines that begin with Nodes=");
  // A heterogeneous job has a record for each component.
  const std::string id(read_job(host).id.text());
  if (!ids.empty()) Host::check_job(std::ranges::count(ids, id) > 0 ? id : ids.front(), id);
  host.check_hosts(names);
  host.cite(host.wanted(), "scontrol");
  if (host.wanted() != ROSTER_FACT_MEMORY_HERE) return needed;
  for (const int fact :
       {ROSTER_FACT_MEMORY_PER_NODE, ROSTER_FACT_MEMORY_PER_CORE, ROSTER_FACT_MEMORY_PER_GPU})
    host.cite(fact, "scontrol");
  return needed;
}

}  // namespace

List without_users_settings(List question) {
  question.insert(question.begin(), {"-SQUEUE_*", "-SCONTROL_*", "-SINFO_*", "-SLURM_CLUSTERS"});
  return question;
}

// No task can have more CPUs than its node, so such a figure is the submitting job's.
void report_task_cores(const Host& host, const Setting& per_task, Count on_first_node) {
  host.tell(ROSTER_FACT_TASK_CORES, per_task, 1);
  if (!on_first_node || to_integer(per_task.text()) <= on_first_node) return;
  host.set(ROSTER_FACT_TASK_CORES, on_first_node);
  host.warn_of(ROSTER_FACT_TASK_CORES, per_task.name(), " is ", per_task.text(),
               " but the job has ", *on_first_node,
               " CPUs on its first node, as where one job submitted another; assuming those");
  host.can_ask_for({ROSTER_FACT_TASK_CORES});
}

bool shares_gpus(const Host& host) { return host.variable("SLURM_SHARDS_ON_NODE").number() > 0; }

Count gpus_per_task(const Host& host) {
  const Count own = requested_gpus(host.variable("SLURM_GPUS_PER_TASK"));
  return own ? own : requested_gpus(host.variable("SLURM_TRES_PER_TASK"), "gpu");
}

void report_grant(const Host& host, bool in_step) {
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("SLURM_JOB_NAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("SLURM_JOB_PARTITION"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("SLURM_SUBMIT_DIR"));
  // Many sites' prologs set it.
  host.tell_text(ROSTER_FACT_SCRATCH, host.variable("SLURM_TMPDIR"));
  host.tell(ROSTER_FACT_ARRAY_ELEMENT, host.variable("SLURM_ARRAY_TASK_ID"));
  const Setting restarts = host.variable("SLURM_RESTART_COUNT");
  host.tell(ROSTER_FACT_RESTART_COUNT, restarts ? restarts : Setting(restarts.name(), "0"));
  host.apart(ROSTER_FACT_GPUS_HERE,
             [&] { host.set(ROSTER_FACT_GPUS_HERE, gpus_here(host, in_step)); });
  host.apart(ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE), [&] {
    const Setting ids = gpu_ids(host, in_step);
    host.set_gpu_ids(ids.parse(parse_ids), ids.name());
  });
  host.apart(ROSTER_FACT_END_TIME, [&] { report_end(host); });
}

// SLURM_GPUS_ON_NODE is the step's there. SLURM_JOB_GPUS is of the script's node, which is taken
// to be like this one.
void report_jobs_gpus_in_step(const Host& host) {
  host.apart(ROSTER_FACT_GPUS_HERE, [&] {
    const Count of_script = std::ssize(host.variable("SLURM_JOB_GPUS").parse(parse_ids));
    if (const Count of_step = gpus_here(host, true))
      host.set(ROSTER_FACT_GPUS_HERE, std::max(of_script, of_step));
    const Setting ids = gpu_ids(host, true);
    host.set_gpu_ids(ids.parse(parse_ids), ids.name());
  });
}

void report_nodes_memory(const Host& host, const Job& job, bool in_step) {
  host.apart(ROSTER_FACT_MEMORY_HERE, [&] {
    job.components.size() == 1 || in_step ? report_memory(host)
                                          : report_components_memory(host, job);
  });
}

// A request may be left over from the job that submitted this one, so it must fit this node.
void report_gpus_elsewhere(const Host& host, const HostList& names, const Counts& slots,
                           bool in_step) {
  const Count here = gpus_here(host, in_step);
  const auto own = host.find_node(host.variable("SLURMD_NODENAME").text());
  if (own && here.value_or(0) == 0 && !host.variable("SLURM_GPUS")) return;
  const Count per_node = requested_gpus(host.variable("SLURM_GPUS_PER_NODE"));
  const Count per_task = gpus_per_task(host);
  const bool is_plain = !slots.empty();
  const bool by_node = is_plain && per_node && per_node == here;
  const bool by_task = is_plain && per_task > 0 &&
                       (!own || (*own < std::ssize(slots) && *per_task * slots[*own] == here));
  if (!by_node && !by_task) {
    // A step may have fewer than the job.
    if (!in_step) host.can_ask_for({ROSTER_FACT_GPUS_ELSEWHERE});
    return;
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    host.set_node(*host.find_node(names[i]), ROSTER_NODE_FACT_GPUS,
                  by_node ? *per_node : *per_task * slots[i]);
  // The counts of tasks need not match the GPUs, and no node of one's own shows whether they do.
  if (!by_node && !own && !in_step && names.size() > 1)
    host.can_ask_for({ROSTER_FACT_GPUS_ELSEWHERE});
}

Outcome ask_controller(const Host& host) {
  const std::string id = id_for_clients(host);
  if (id.empty()) return not_mine("SLURM_JOB_ID is no job's id");
  if (host.wanted() == ROSTER_FACT_END_TIME) {
    return done_if(host.ask(
        without_users_settings({"SLURM_TIME_FORMAT=%s", "squeue", "-h", "-j", id, "-o", "%e %l"}),
        0, [&](std::string_view reply) { return read_end(host, reply); }));
  }
  return done_if(host.ask(without_users_settings({"scontrol", "-d", "show", "job", id}), 0,
                          [&](std::string_view reply) { return read_job_record(host, reply); }));
}

}  // namespace roster::plugin::slurm
