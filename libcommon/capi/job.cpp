#include <unistd.h>

#include "capi/guard.hpp"
#include "handoff/capture_job.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_options {
  JobOptions job;
  std::optional<std::vector<std::string>> environment;
};

namespace {

// Calls `use(JobOptions)` while the environment that they point to is alive.
auto with_options(const roster_options* options, const auto& use) {
  JobOptions resolved = options != nullptr ? options->job : JobOptions();
  resolved.installation = Installation::of_library();
  resolved.environment = environ;
  std::vector<const char*> entries;
  if (options != nullptr && options->environment) {
    for (const std::string& entry : *options->environment) entries.push_back(entry.c_str());
    entries.push_back(nullptr);
    resolved.environment = entries.data();
  }
  return use(resolved);
}

const char* text_or_null(const Text& text) { return text ? text->c_str() : nullptr; }

Count number_of(const roster_job& job, roster_job_number_key key) {
  switch (key) {
    case ROSTER_NODE_COUNT: return std::ssize(job.allocation->nodes);
    case ROSTER_NODE_RANK: return job.allocation->node_rank;
    case ROSTER_CORES: return job.allocation->cores_here();
    case ROSTER_TASK_CORES: return job.allocation->task_cores_here();
    case ROSTER_RANK: return job.task->rank;
    case ROSTER_SIZE: return job.task->size;
    case ROSTER_LOCAL_RANK: return job.task->local_rank;
    case ROSTER_LOCAL_SIZE: return job.task->local_size;
    case ROSTER_MAIN_PORT: return job.rendezvous->port;
    case ROSTER_LAUNCH_NODE_COUNT: return job.launch.nodes;
    case ROSTER_LAUNCH_NODE_RANK: return job.launch.node_rank;
    case ROSTER_IN_JOB: return job.allocation->no_scheduler ? 0 : 1;
    case ROSTER_WARNING_COUNT: return std::ssize(*job.warnings);
  }
  return std::nullopt;
}

}  // namespace

roster_status roster_options_create(roster_options** options) {
  return guarded([&] {
    require(options);
    *options = new roster_options;
  });
}

void roster_options_destroy(roster_options* options) { delete options; }

roster_status roster_options_set(roster_options* options, const char* key, const char* value) {
  return guarded([&] {
    require(options, key, value);
    options->job.flags.emplace_back(key, value);
  });
}

roster_status roster_options_set_environment(roster_options* options,
                                             const char* const* environment) {
  return guarded([&] {
    require(options, environment);
    std::vector<std::string> entries;
    for (const char* const* entry = environment; *entry != nullptr; ++entry)
      entries.emplace_back(*entry);
    options->environment = std::move(entries);
  });
}

roster_status roster_options_set_replay(roster_options* options, const char* path, int here) {
  return guarded([&] {
    require(options, path);
    options->job.replay = path;
    options->job.here = here != 0;
  });
}

roster_status roster_job_read(const roster_options* options, roster_job** job) {
  return guarded([&] {
    require(job);
    auto read =
        with_options(options, [](const JobOptions& o) { return std::make_unique<roster_job>(o); });
    read->allocation = &read->job.allocation();
    read->task = &read->job.task();
    read->rendezvous = &read->job.rendezvous();
    read->warnings = &read->job.warnings();
    read->launch = find_launch(read->job);
    read->job.enforce_strict();
    *job = read.release();
  });
}

void roster_job_destroy(roster_job* job) { delete job; }

const char* roster_job_text(const roster_job* job, roster_job_text_key key) {
  if (job == nullptr) return nullptr;
  switch (key) {
    case ROSTER_SCHEDULER: return job->allocation->scheduler.c_str();
    case ROSTER_JOB_ID: return text_or_null(job->allocation->job_id);
    case ROSTER_LAUNCH_NODE: return text_or_null(job->allocation->launch_node);
    case ROSTER_HOSTNAME: return job->job.hostname().c_str();
    case ROSTER_LAUNCHER: return text_or_null(job->task->launcher);
    case ROSTER_MAIN_ADDRESS: return text_or_null(job->rendezvous->address);
    case ROSTER_MISPLACED: return text_or_null(job->rendezvous->misplaced);
  }
  return nullptr;
}

int64_t roster_job_number(const roster_job* job, roster_job_number_key key) {
  return job != nullptr ? number_of(*job, key).value_or(ROSTER_UNKNOWN) : ROSTER_UNKNOWN;
}

const char* roster_job_warning(const roster_job* job, int64_t index) {
  const bool exists = job != nullptr && index >= 0 && index < std::ssize(*job->warnings);
  return exists ? (*job->warnings)[index].c_str() : nullptr;
}

roster_status roster_job_node(roster_job* job, int64_t index, roster_node* node) {
  return guarded([&] {
    require(job, node);
    const NodeTable& nodes = job->allocation->nodes;
    check_index(index, std::ssize(nodes), "node");
    node->gpus = job->job.gpus_of(index).value_or(ROSTER_UNKNOWN);
    node->cores = nodes.cores[index].value_or(ROSTER_UNKNOWN);
    node->slots = nodes.slots(index);
    copy_name(nodes.name(index), node->name);
  });
}

roster_status roster_job_usable_cores(roster_job* job, unsigned flags, int64_t* cores) {
  return guarded([&] {
    require(job, cores);
    *cores =
        job->job.cores({(flags & ROSTER_CORES_OF_JOB) != 0, (flags & ROSTER_CORES_PHYSICAL) != 0})
            .usable();
  });
}

roster_status roster_job_variables(roster_job* job, const char* count,
                                   roster_variable_visitor visit, void* data) {
  return guarded([&] {
    require(job, visit);
    const auto rule = count != nullptr ? std::optional(CountRule::parse(count)) : std::nullopt;
    const auto variables = handoff_variables(job->job, rule);
    job->job.enforce_strict();
    for (const auto& [name, value] : variables) visit(data, name.c_str(), text_or_null(value));
  });
}

roster_status roster_capture(const roster_options* options, char** yaml) {
  return guarded([&] {
    require(yaml);
    *yaml = duplicate(with_options(options, [](const JobOptions& resolved) {
      Job job(resolved, {.record = true});
      return capture_job(job);
    }));
  });
}
