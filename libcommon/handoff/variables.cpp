#include "handoff/variables.hpp"

#include <algorithm>

#include "hostlist/expression.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Linux refuses to start a program that has a longer NAME=value (MAX_ARG_STRLEN).
constexpr std::size_t longest_variable = 131071;

// ROSTER_EXPORTED comes from the environment, and its names go into shell code.
bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return c == '_' || is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z');
         });
}

class Exports {
 public:
  explicit Exports(World& world) : world_(world) {}

  // Unless the user has set it.
  void offer(const char* name, const Text& value) {
    const char* own = world_.variable(name);
    if (own != nullptr && *own != '\0') {
      variables_.push_back({name, own});
    } else if (value) {
      set(name, *value);
    }
  }
  void offer(const char* name, Count value) {
    offer(name, value ? Text(cat(*value)) : std::nullopt);
  }

  void set(const std::string& name, const std::string& value) {
    if (name.size() + 1 + value.size() > longest_variable) return;
    variables_.push_back({name, value});
    names_.push_back(name);
    sums_.push_back(value_sum(value));
  }

  // Keeps what was there, for a later run to start from.
  void replace(const std::string& name, const std::string& value) {
    if (const char* before = world_.variable(name))
      variables_.push_back({saved_prefix + name, before});
    set(name, value);
  }

  std::vector<Variable> finish() && {
    for (const std::string& name : world_.exported()) {
      const bool renewed =
          std::any_of(variables_.begin(), variables_.end(),
                      [&](const Variable& variable) { return variable.name == name; });
      if (renewed || !is_identifier(name)) continue;
      const char* before = world_.variable(name);
      variables_.push_back({name, before != nullptr ? Text(before) : std::nullopt});
      if (before != nullptr) variables_.push_back({saved_prefix + name, std::nullopt});
    }
    variables_.push_back({exported_names, join(names_, ",")});
    variables_.push_back({exported_sums, join(sums_, ",")});
    return std::move(variables_);
  }

 private:
  World& world_;
  std::vector<Variable> variables_;
  std::vector<std::string> names_;
  std::vector<std::string> sums_;
};

// A node's GPUs, else its slots. Off the job's nodes, the first one speaks for all.
Count processes_per_node(Job& job, std::optional<CountRule> rule) {
  const Allocation& allocation = job.allocation();
  if (rule && rule->kind == CountRule::Kind::fixed) return rule->fixed;
  if (!rule && job.gpus().count > 0) return job.gpus().count;
  if (allocation.nodes.empty()) return rule ? NodeCounts(job, *rule)[0] : Count();
  const std::uint32_t node = allocation.node_rank.value_or(0);
  return NodeCounts(job, rule.value_or(CountRule()), node)[node];
}

std::string shell_quoted(std::string_view value) {
  std::string out = "'";
  for (const char c : value) out += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return out + '\'';
}

}  // namespace

Launch find_launch(Job& job) {
  const Allocation& allocation = job.allocation();
  const Task& task = job.task();
  const std::int64_t nodes = std::ssize(allocation.nodes);
  const bool nodes_known = nodes > 0 && !allocation.no_scheduler;
  // More tasks than nodes cannot be one a node, even where this node has just one.
  const bool alone =
      task.local_size ? task.local_size == 1 : nodes_known && task.local_rank.value_or(0) == 0;
  if (task.size && alone && (!nodes_known || task.size <= nodes)) return {task.size, task.rank};

  // A launch of even shares on fewer nodes than the job has, or on hosts that no one lists.
  const bool even = task.size && task.local_size && *task.size % *task.local_size == 0;
  if (even && (task.node_rank || !nodes_known || task.size == task.local_size)) {
    const std::int64_t hosts = *task.size / *task.local_size;
    return {hosts, hosts == 1 ? 0 : task.node_rank};
  }
  if (nodes == 0) return {std::nullopt, task.node_rank};
  return {nodes, allocation.node_rank ? Count(*allocation.node_rank) : task.node_rank};
}

std::vector<Variable> handoff_variables(Job& job, std::optional<CountRule> count) {
  const Allocation& allocation = job.allocation();
  const Task& task = job.task();
  const Rendezvous& rendezvous = job.rendezvous();
  if (!rendezvous.address) {
    job.nodes();
    fail(
        "this launch spans several hosts and no scheduler lists them; set MASTER_ADDR to rank 0's "
        "host, or ROSTER_MCA_ras_hostfile_path to the launch's host file");
  }
  const Launch launch = find_launch(job);
  if (!launch.node_rank && launch.nodes > 1 && (task.rank || job.allocation_is_from_elsewhere())) {
    job.warnings().push_back(cat("cannot tell which node ", printable(job.hostname()),
                                 " is, so NODE_RANK is not set; name it with --mca hostname NAME"));
  }

  World& world = job.world();
  Exports exports(world);
  exports.offer("MASTER_ADDR", rendezvous.address);
  exports.offer("MASTER_PORT", rendezvous.port);
  exports.set("ROSTER_SCHEDULER", allocation.scheduler);
  if (!allocation.nodes.empty()) {
    exports.set("ROSTER_NUM_NODES", cat(allocation.nodes.size()));
    exports.set("ROSTER_NODELIST", fold(allocation.nodes.names().list()));
  }
  if (const char* part = job.parameters().text("part"))
    exports.set(cat(parameter_prefix, "part"), part);
  if (const auto& narrowed = job.gpus().narrowed)
    exports.replace(narrowed->first, narrowed->second);

  exports.offer("PET_NNODES", launch.nodes);
  exports.offer("PET_NPROC_PER_NODE", processes_per_node(job, count));
  exports.offer("PET_MASTER_ADDR", rendezvous.address);
  exports.offer("PET_MASTER_PORT", rendezvous.port);
  const char* users_node_rank = world.variable("NODE_RANK");
  const Count node_rank = users_node_rank != nullptr && to_integer(users_node_rank)
                              ? to_integer(users_node_rank)
                              : launch.node_rank;
  exports.offer("NODE_RANK", node_rank);
  exports.offer("PET_NODE_RANK", node_rank);

  exports.offer("RANK", task.rank);
  exports.offer("WORLD_SIZE", task.size);
  exports.offer("LOCAL_RANK", task.local_rank);
  exports.offer("LOCAL_WORLD_SIZE", task.local_size);
  return std::move(exports).finish();
}

std::string as_shell_lines(const std::vector<Variable>& variables) {
  std::string lines;
  for (const auto& [name, value] : variables) {
    lines +=
        value ? cat("export ", name, '=', shell_quoted(*value), '\n') : cat("unset ", name, '\n');
  }
  return lines;
}

}  // namespace roster
