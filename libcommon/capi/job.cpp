// The job and its facts, by name.
#include "capi/job.hpp"

#include "job/cores.hpp"
#include "job/memory.hpp"
#include "text/strings.hpp"

using namespace roster;
using namespace roster::capi;

const char* roster_job::keep_text(const Value& value) {
  Text text = value.text();
  return text ? texts_.insert(std::move(*text)).first->c_str() : nullptr;
}

const char* const* roster_job::keep_list(const Value& value) {
  if (value.index() == 0) return nullptr;
  auto& [items, pointers] =
      *lists_.try_emplace(value.list() != nullptr ? *value.list() : List{*value.text()}).first;
  if (!pointers.empty()) return pointers.data();
  pointers.reserve(items.size() + 1);
  for (const std::string& item : items) pointers.push_back(item.c_str());
  pointers.push_back(nullptr);
  return pointers.data();
}

namespace {

Value get(roster_job* handle, const char* name) {
  require(name);
  return use(handle, [&](Job& job) { return value_of(job, find_fact(name)); });
}

Value get(roster_job* handle, std::int64_t index, const char* name) {
  require(name);
  return use(handle, [&](Job& job) {
    const NodeReader read = reader_of(job, find_node_fact(name));
    check_index(index, std::ssize(job.readable_nodes()), "node");
    return read(index);
  });
}

void require_number(const roster_fact& fact) {
  if (fact.type != ROSTER_TYPE_NUMBER) fail<UsageError>(fact.name, " is no number");
}

CoreLimits limits_of(roster_job* handle, unsigned flags) {
  const CoreQuery query{(flags & ROSTER_CORES_OF_JOB) != 0, (flags & ROSTER_CORES_PHYSICAL) != 0};
  return use(handle, [&](Job& job) { return core_limits(job, query); });
}

MemoryLimits memory_of(roster_job* handle, unsigned flags) {
  return use(handle,
             [&](Job& job) { return memory_limits(job, (flags & ROSTER_MEMORY_OF_JOB) != 0); });
}

}  // namespace

const roster_fact* roster_fact_at(int64_t index) {
  if (index < 0) return nullptr;
  if (index < std::ssize(facts())) return &facts()[index].declared;
  index -= std::ssize(facts());
  return index < std::ssize(node_facts()) ? &node_facts()[index].declared : nullptr;
}

roster_status roster_job_open(const roster_options* options, unsigned flags, roster_job** job) {
  return guarded([&] {
    require(job);
    JobOptions chosen = options != nullptr ? options->job : JobOptions();
    chosen.record = (flags & ROSTER_RECORD) != 0;
    *job = new roster_job(chosen);
  });
}

void roster_job_destroy(roster_job* job) {
  const DelayForks at_work;
  delete job;
}

roster_status roster_job_get_text(roster_job* job, const char* name, const char** text) {
  return guarded([&] {
    require(job, text);
    *text = job->keep_text(get(job, name));
  });
}

roster_status roster_job_get_number(roster_job* job, const char* name, int64_t* number) {
  return guarded([&] {
    require(name, number);
    require_number(find_fact(name).declared);
    *number = get(job, name).number().value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_job_get_list(roster_job* job, const char* name, const char* const** items) {
  return guarded([&] {
    require(job, items);
    *items = job->keep_list(get(job, name));
  });
}

roster_status roster_job_node_text(roster_job* job, int64_t index, const char* name,
                                   const char** text) {
  return guarded([&] {
    require(job, text);
    *text = job->keep_text(get(job, index, name));
  });
}

roster_status roster_job_node_number(roster_job* job, int64_t index, const char* name,
                                     int64_t* number) {
  return guarded([&] {
    require(name, number);
    require_number(find_node_fact(name).declared);
    *number = get(job, index, name).number().value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_job_node_list(roster_job* job, int64_t index, const char* name,
                                   const char* const** items) {
  return guarded([&] {
    require(job, items);
    *items = job->keep_list(get(job, index, name));
  });
}

roster_status roster_job_explain(roster_job* job, const char* name, roster_about about,
                                 const char** text) {
  return guarded([&] {
    require(job, name, text);
    const Answer answer = examine(job->job, find_fact(name));
    const std::array told{answer.remarks.source, answer.error.value_or(""),
                          join(answer.remarks.warnings, "\n")};
    check_index(about - ROSTER_ABOUT_SOURCE, told.size(), "kind of explanation");
    const std::string& wanted = told[about - ROSTER_ABOUT_SOURCE];
    *text = wanted.empty() ? nullptr : job->keep_text(Text(wanted));
  });
}

const char* roster_job_warning(const roster_job* job, int64_t index) {
  if (job == nullptr || index < 0) return nullptr;
  const auto& issued = job->job.warnings();
  return index < std::ssize(issued) ? issued[index].c_str() : nullptr;
}

roster_status roster_job_find_node(roster_job* job, const char* name, int64_t* index) {
  return guarded([&] {
    require(name, index);
    const NodeTable* nodes = use(job, [](Job& read) { return &read.readable_nodes(); });
    *index = Count(job->matcher.find(nodes->names(), name)).value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_job_turns(roster_job* job, roster_turn_visitor visit, void* data) {
  return guarded([&] {
    require(visit);
    const NodeTable* nodes = use(job, [](Job& read) {
      read.reported(ROSTER_FACT_ORDER);
      return &read.readable_nodes();
    });
    nodes->turns.for_each([&](std::uint32_t node, std::int64_t slots) {
      call_back(visit, data, node, slots);
      return true;
    });
  });
}

roster_status roster_job_usable_cores(roster_job* job, unsigned flags, int64_t* cores) {
  return guarded([&] {
    require(cores);
    *cores = limits_of(job, flags).usable();
  });
}

roster_status roster_job_core_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                     void* data) {
  return guarded([&] {
    require(visit);
    const CoreLimits limits = limits_of(job, flags);
    const std::int64_t allowed =
        job->job.world().cpus().allowed_count((flags & ROSTER_CORES_PHYSICAL) != 0);
    call_back(visit, data, "scheduler", limits.grant.value_or(ROSTER_UNKNOWN));
    call_back(visit, data, "allowed", allowed);
    call_back(visit, data, "bound", limits.bound);
    call_back(visit, data, "cgroup", limits.quota.value_or(ROSTER_UNKNOWN));
    call_back(visit, data, "usable", limits.usable());
  });
}

roster_status roster_job_usable_memory(roster_job* job, unsigned flags, int64_t* bytes) {
  return guarded([&] {
    require(bytes);
    *bytes = memory_of(job, flags).usable.value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_job_memory_limits(roster_job* job, unsigned flags, roster_limit_visitor visit,
                                       void* data) {
  return guarded([&] {
    require(visit);
    const MemoryLimits limits = memory_of(job, flags);
    call_back(visit, data, "scheduler", limits.grant.value_or(ROSTER_UNKNOWN));
    call_back(visit, data, "cgroup", limits.machine.cgroup.value_or(ROSTER_UNKNOWN));
    call_back(visit, data, "machine", limits.machine.installed.value_or(ROSTER_UNKNOWN));
    call_back(visit, data, "usable", limits.usable.value_or(ROSTER_UNKNOWN));
  });
}
