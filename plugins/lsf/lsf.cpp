// IBM Spectrum LSF and OpenLava, and jsrun's ranks.
#include <algorithm>
#include <map>
#include <numeric>

#include "adapter/start.hpp"
#include "adapter/table.hpp"
#include "grant.hpp"
#include "hostlist/name.hpp"
#include "text/idset.hpp"

namespace roster::plugin::lsf {
namespace {

using EntryVisitor = std::function<void(std::string_view name, std::int64_t slots)>;

void read_pairs(std::string_view text, const EntryVisitor& visit) {
  for (auto name = take_word(text); !name.empty(); name = take_word(text)) {
    const std::string_view count = take_word(text);
    if (count.empty()) fail("expected a slot count after ", excerpt(name));
    visit(name, parse_integer(count, 1));
  }
}

void read_names(std::string_view text, const EntryVisitor& visit) {
  for (auto name = take_word(text); !name.empty(); name = take_word(text)) visit(name, 1);
}

// The first that is set; failing that, one that is set to nothing, which is a broken job.
Setting find_list(const Host& host) {
  const auto names = {"LSB_MCPU_HOSTS", "LSB_HOSTS", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"};
  Setting list = host.any_variable(names);
  for (const char* name : names) {
    if (!list.exists()) list = host.variable(name);
  }
  return list;
}

void read_entries(const Host& host, const Setting& list, const EntryVisitor& visit) {
  if (list.name().ends_with("FILE")) {
    host.read_lines(list, [&](const Line& line) { visit(line.text, line.repeats); });
  } else {
    const auto read = list.name() == "LSB_MCPU_HOSTS" ? read_pairs : read_names;
    list.parse([&](std::string_view text) { read(text, visit); });
  }
}

bool has_csm_or_jsm(const Host& host) {
  return static_cast<bool>(
      host.any_variable({"CSM_ALLOCATION_ID", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
                         "JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE"}));
}

// LSF does not mark a launch node; only sites that run CSM or JSM have one.
bool first_host_only_launches(const Host& host) {
  const Setting choice = host.parameter("ras_lsf_launch_node");
  return choice && choice.text() != "auto" ? choice.text() == "first" : has_csm_or_jsm(host);
}

struct Nodes {
  std::vector<std::int64_t> slots;
  std::string launch_node;
};

Nodes add_nodes(const Host& host, const Setting& list) {
  host.cite(ROSTER_FACT_NODES, list.name());
  const bool hold_first = first_host_only_launches(host);
  Nodes nodes;
  const auto add = [&](std::string_view name, std::int64_t slots) {
    const std::size_t node = host.add_node(name, slots);
    nodes.slots.resize(std::max(nodes.slots.size(), node + 1));
    nodes.slots[node] += slots;
  };
  std::string first;
  std::int64_t held = 0;
  read_entries(host, list, [&](std::string_view name, std::int64_t slots) {
    if (hold_first && (held == 0 || name == first)) {
      check_name(name);
      first = name;
      held += slots;
    } else {
      add(name, slots);
    }
  });
  if (!nodes.slots.empty()) {
    host.set_text(ROSTER_FACT_LAUNCH_NODE, nodes.launch_node = first);
  } else if (held > 0) {
    add(first, held);
  } else {
    fail(list.name(), " names no host");
  }
  return nodes;
}

// The rank file may interleave hosts. It need not exist on every one of them.
void read_rank_order(const Host& host, const Setting& list, Nodes left) {
  const Setting file = host.variable("LSB_DJOB_RANKFILE");
  if (!file.exists() || file.name() == list.name()) return;
  std::vector<std::pair<std::int64_t, std::int64_t>> turns;
  std::optional<std::string> fault;
  const auto visit = [&](const Line& line) {
    check_name(line.text);
    if (const auto node = host.find_node(line.text); node && left.slots[*node] >= line.repeats) {
      left.slots[*node] -= line.repeats;
      turns.emplace_back(*node, line.repeats);
    } else if (!fault && !same_host(line.text, left.launch_node)) {
      fault = cat(file.name(), " is another job's: it has slots on ", line.text,
                  " that this one lacks");
    }
  };
  if (const auto unreadable = file ? host.try_read_lines(file, visit) : std::nullopt)
    fault = unreadable;
  if (!fault && turns.empty()) fault = cat(file.name(), " names no host");
  if (fault) {
    host.warn_of(ROSTER_FACT_ORDER, *fault, "; assuming the order of ", list.name());
    return;
  }
  for (const auto& [node, slots] : turns) host.add_turn(node, slots);
  if (const auto missing = std::accumulate(left.slots.begin(), left.slots.end(), std::int64_t{});
      missing > 0)
    host.warn_of(ROSTER_FACT_ORDER, file.name(), " lacks ", missing,
                 " of the job's slots; those come last");
}

// A line for each task: "host cpu,list [numa,list policy]".
void read_affinity(const Host& host) {
  const Setting file = host.variable("LSB_AFFINITY_HOSTFILE");
  if (!file) return;
  struct Bound {
    Ids cpus;
    std::int64_t fewest = max_ranks;
  };
  std::map<std::int64_t, Bound> nodes;
  const auto unreadable = host.try_read_lines(file, [&](const Line& line) {
    std::string_view rest = line.text;
    const std::string_view name = take_word(rest);
    check_name(name);
    const auto node = host.find_node(name);
    const Ids cpus = parse_ids(take_word(rest));
    if (!node || cpus.empty()) return;
    Bound& bound = nodes[*node];
    bound.fewest = std::min(bound.fewest, std::ssize(cpus));
    bound.cpus.insert(bound.cpus.end(), cpus.begin(), cpus.end());
    std::sort(bound.cpus.begin(), bound.cpus.end());
    bound.cpus.erase(std::unique(bound.cpus.begin(), bound.cpus.end()), bound.cpus.end());
  });
  if (unreadable)
    host.warn_of(ROSTER_FACT_CORES_HERE, *unreadable, "; assuming one core for each slot");
  for (const auto& [node, bound] : nodes) {
    host.set_node(node, ROSTER_NODE_FACT_CORES, std::ssize(bound.cpus));
    host.set_node(node, ROSTER_NODE_FACT_TASK_CORES, bound.fewest);
  }
  if (const Count here = host.find_node(host.hostname()); here && nodes.contains(*here))
    host.set_text(ROSTER_FACT_CPUS_HERE, format_ids(nodes[*here].cpus));
}

// Outside an array this is the port that Lightning picks.
void read_port(const Host& host, const Setting& id) {
  const auto number = id.number(0, UINT32_MAX);
  const std::int64_t index = host.variable("LSB_JOBINDEX").number().value_or(0);
  if (number) host.set(ROSTER_FACT_MAIN_PORT, (*number + index) % 1000 + 10000);
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("LSB_JOBID");
  const Setting list = find_list(host);
  const bool listed = list || (id && list.exists());
  const auto slots = !listed && id ? host.variable("LSB_DJOB_NUMPROC").number(1) : std::nullopt;
  if (!listed && !slots && !(id && has_csm_or_jsm(host))) return host.no_job(id, "LSB_MCPU_HOSTS");
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  if (host.is_glance()) return done();
  host.apart(ROSTER_FACT_MAIN_PORT, [&] { read_port(host, id); });
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  read_grant(host);

  if (listed) {
    const Nodes nodes = add_nodes(host, list);
    host.apart(ROSTER_FACT_ORDER, [&] { read_rank_order(host, list, nodes); });
    host.apart(ROSTER_FACT_CORES_HERE, [&] { read_affinity(host); });
    read_gpus(host, std::ssize(nodes.slots));
  } else if (slots) {
    host.add_node(host.hostname(), *slots);
    host.warn("LSF gave no host list; assuming that all ", *slots,
              " slots of LSB_DJOB_NUMPROC are on this host");
  } else {
    fail(
        "the job has no host list: none of LSB_MCPU_HOSTS, LSB_HOSTS, LSB_DJOB_HOSTFILE and "
        "LSB_DJOB_RANKFILE is set");
  }
  return done();
}

// OpenLava's lsrun sets the same variable, to 1 in every call, and has no LSB_DJOB_*.
Outcome read_blaunch_task(const Host& host) {
  const Setting number = host.variable("LSF_PM_TASKID");
  if (!number) return not_mine("LSF_PM_TASKID is not set");
  if (!host.any_variable({"LSB_DJOB_NUMPROC", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"}))
    return not_mine("no LSB_DJOB_* variable is set, as under OpenLava's lsrun");
  host.set(ROSTER_FACT_RANK, *number.number(1) - 1);
  host.cite(ROSTER_FACT_RANK, number.name());
  return done();
}

Outcome read_task(const Host& host) {
  return host.read_task({"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK",
                         "JSM_NAMESPACE_LOCAL_SIZE"});
}

// One resource set a node. jsrun picks the nodes itself, so it can start only a launch on all.
Outcome start_by_jsrun(const Host& host) {
  const Start start(host);
  if (start.find("jsrun").empty()) return not_on_path("jsrun");
  if (!host.asked_by_name() && !has_csm_or_jsm(host)) return not_mine("this job has no JSM");
  if (!start.is(ROSTER_LAUNCH_WHOLE_JOB) || !start.is_even() || !start.is_in_node_order())
    return not_mine("it cannot start a part, uneven counts or another order than the nodes'");
  // Its binding would also set OpenMP's variables, for the whole resource set.
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_UNBOUND | ROSTER_TRAIT_COPIES_ENVIRONMENT);
  start.add({"jsrun", "--nrs", cat(start.nodes()), "--rs_per_host", "1", "--tasks_per_rs",
             cat(start.tasks().front()), "--cpu_per_rs", "ALL_CPUS", "--gpu_per_rs", "ALL_GPUS",
             "--launch_distribution", "packed", "--bind", "none"});
  start.add_command();
  return done();
}

// volclava has no blaunch. Its lsrun always exits with 0, and can hang on input.
Outcome start_shell(const Host& host) {
  if (!Start(host).find("blaunch").empty()) return remote_shell(host, {"blaunch"});
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_NO_STREAMS | ROSTER_TRAIT_COPIES_ENVIRONMENT);
  return remote_shell(host, {"lsrun", "-m"}, {"--", "/bin/sh", "-c"});
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "lsf", 55),
                             reader<ask_bjobs>(ROSTER_ROLE_INQUIRY, "lsf", 0),
                             reader<read_task>(ROSTER_ROLE_TASK, "jsrun", 65),
                             reader<read_blaunch_task>(ROSTER_ROLE_TASK, "blaunch", 15),
                             reader<start_by_jsrun>(ROSTER_ROLE_START, "jsrun", 50),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "blaunch", 50)};

constexpr std::array parameters{
    parameter(ROSTER_PARAMETER_CHOICE, "ras_lsf_launch_node", "auto", "auto,first,none",
              "whether LSF's first host only launches; auto says so under CSM or JSM")};

}  // namespace
}  // namespace roster::plugin::lsf

ROSTER_WAKES_ON(
    "LSB_JOBID LSB_MCPU_HOSTS LSB_HOSTS LSB_DJOB_HOSTFILE LSB_DJOB_RANKFILE JSM_NAMESPACE_RANK "
    "LSF_PM_TASKID");
ROSTER_PLUGIN_PLACED_BY(
    "LSB_HOSTS LSB_MCPU_HOSTS LSB_DJOB_* LSB_AFFINITY_HOSTFILE LSF_PM_TASKID JSM_*", "lsf",
    roster::plugin::lsf::readers, roster::plugin::lsf::parameters)
