#include "job/job.hpp"

#include <algorithm>

#include "job/locate.hpp"
#include "job/part.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// These say how roster runs on this machine, and nothing of the job.
bool is_about_this_run(std::string_view key) { return key == plugin_path_key || key == "verbose"; }

Text user_parameter_file(World& world) {
  const char* config = world.raw_variable("XDG_CONFIG_HOME");
  if (config != nullptr && *config != '\0') return cat(config, "/roster/params.yaml");
  const char* home = world.raw_variable("HOME");
  return home != nullptr ? Text(cat(home, "/.config/roster/params.yaml")) : std::nullopt;
}

}  // namespace

Job::Job(const JobOptions& options, Purpose purpose)
    : live_(options.environment),
      ask_all_(purpose.ask_all),
      parameters_(options.installation.plugins) {
  if (options.here && (!options.replay || purpose.record)) {
    fail<UsageError>("--here needs --replay FILE, and a command other than capture");
  }
  if (options.replay) {
    replayed_ = read_capture(*open_file(*options.replay), *options.replay);
    replay_world_ = replaying(replayed_);
    job_world_ = replay_world_.get();
    if (!options.here) world_ = job_world_;
  }
  if (purpose.record) {
    recording_world_ = recording(*world_, recorded_);
    world_ = job_world_ = recording_world_.get();
  }
  gather_parameters(options);
  const char* chosen = parameters_.text("hostname");
  hostname_ = chosen != nullptr ? chosen : world_->hostname();
}

void Job::gather_parameters(const JobOptions& options) {
  std::for_each(options.flags.rbegin(), options.flags.rend(), [&](const auto& flag) {
    parameters_.offer(flag.first, {flag.second, "--mca", true});
  });
  const bool trusted = !is_privileged();
  if (!options.replay || options.here) {
    if (trusted) {
      parameters_.offer_environment(live_);
      if (const Text file = user_parameter_file(live_)) parameters_.offer_file(*file);
    }
    parameters_.offer_file(options.installation.site_parameters);
  } else if (trusted) {
    for (const char* key : {plugin_path_key, "verbose"}) {
      const std::string name = cat(parameter_prefix, key);
      if (const char* value = live_.raw_variable(name)) parameters_.offer(key, {value, name});
    }
  }
  // A capture comes from someone else, so it never says which code to load.
  for (const TextMap* captured : {&replayed_.flags, &replayed_.parameters}) {
    for (const auto& [key, value] : *captured) {
      if (is_about_this_run(lowered(key)) || (options.here && key == "hostname")) continue;
      const bool splits_a_step = key == "part" && captured == &replayed_.flags;
      parameters_.offer(key, {value, "the capture", splits_a_step});
    }
  }
}

Selector& Job::selector() {
  return selector_ ? *selector_ : selector_.emplace(parameters_, warnings_);
}

const Allocation& Job::allocation() {
  if (allocation_) return *allocation_;
  std::string reader_hostname = hostname_;
  if (allocation_is_from_elsewhere()) {
    reader_hostname = replayed_.hostname;
    for (const TextMap* captured : {&replayed_.parameters, &replayed_.flags}) {
      if (captured->contains("hostname")) reader_hostname = captured->at("hostname");
    }
  }
  Reading reading = selector().read_allocation({*job_world_, parameters_, reader_hostname});
  why_no_nodes_ = join(reading.warnings, "; ");
  return allocation_.emplace(settle(std::move(reading), reader_hostname));
}

// Finds this host among the nodes, and applies the parameters that reshape them.
Allocation Job::settle(Reading reading, const std::string& reader_hostname) {
  Allocation allocation = std::move(reading.allocation);
  NodeTable& nodes = allocation.nodes;
  const auto named = [&](const Text& name) {
    return name ? HostMatcher().find(nodes.names(), *name) : std::nullopt;
  };
  Position here = named(reading.here.node);
  if (!here)
    here = locate(nodes.names(), {reader_hostname, [&] { return job_world_->addresses(); }});
  if (!here) here = named(reading.here.node_guess);

  if (here && reading.here.cores) {
    const std::int64_t least = allocation.cores_at_least ? nodes.slots(*here) : 0;
    nodes.cores.set(*here, std::max(*reading.here.cores, least));
  }
  if (here && reading.here.gpus) nodes.gpus.set(*here, reading.here.gpus);
  if (allocation_is_from_elsewhere() && hostname_ != reader_hostname) {
    here = locate(nodes.names(), {hostname_, [&] { return world_->addresses(); }});
  }
  allocation.node_rank = here;

  if (parameters_.is_on("short_names")) shorten_names(allocation);
  apply_part(allocation);
  return allocation;
}

void Job::apply_part(Allocation& allocation) {
  const Assignment* given = parameters_.assignment("part");
  if (given == nullptr) return;
  within(cat("parameter part (", given->origin, ")"), [&] {
    const Part part = parse_part(given->value);
    allocation.part = part;
    // A step that inherited the parameter, or that lacks some of the job's nodes, is the part.
    const bool inside =
        allocation.enclosing_nodes &&
        (!given->from_flag || allocation.enclosing_nodes != std::ssize(allocation.nodes));
    if (!inside && !allocation.nodes.empty()) keep_part(allocation, part);
  });
}

const NodeTable& Job::nodes() {
  const Allocation& read = allocation();
  if (read.nodes.empty()) {
    std::erase(warnings_, why_no_nodes_);
    fail(read.scheduler, ": the job's nodes are not known. ", why_no_nodes_);
  }
  return read.nodes;
}

const Task& Job::task() {
  if (task_) return *task_;
  return task_.emplace(selector().read_task({*world_, parameters_, hostname_}, ask_all_));
}

const Rendezvous& Job::rendezvous() {
  if (rendezvous_) return *rendezvous_;
  // What the user chose in the job's script holds on the hosts that it did not reach, too.
  const auto chosen = [&](const char* name) {
    const char* value = world_->variable(name);
    return value != nullptr ? value : job_world_->variable(name);
  };
  const Allocation& read = allocation();
  const char* address = chosen("MASTER_ADDR");
  return rendezvous_.emplace(
      find_rendezvous(read, task(), address, chosen("MASTER_PORT"), warnings_));
}

const Gpus& Job::gpus() {
  if (gpus_) return *gpus_;
  return gpus_.emplace(find_gpus(
      allocation(), [&](const char* name) { return world_->variable(name); },
      [&] { return world_->gpu_count(); }));
}

Count Job::gpus_of(std::size_t node) {
  return node == allocation().node_rank ? gpus().count : allocation().nodes.gpus[node];
}

CoreLimits Job::cores(CoreQuery query) {
  const Allocation& read = allocation();
  const Task& own = task();
  return core_limits(read, own, world_->cpus(), query);
}

void Job::enforce_strict() const {
  if (!warnings_.empty() && parameters_.is_on("strict")) {
    fail(join(warnings_, "; "), " (an error, since the parameter strict is set)");
  }
}

std::string Job::capture() {
  for (const auto& [key, given] : parameters_.assignments()) {
    if (is_about_this_run(key)) continue;
    (given.from_flag ? recorded_.flags : recorded_.parameters)[key] = given.value;
  }
  return write_capture(recorded_);
}

}  // namespace roster
