// The handles behind roster_options and roster_job.
#pragma once

#include <map>
#include <set>

#include "capi/guard.hpp"
#include "job/facts.hpp"
#include "launch/variables.hpp"

struct roster_options {
  roster::JobOptions job;
};

struct roster_job {
  explicit roster_job(const roster::JobOptions& options) : job(options) {}

  // Copies that last as long as the handle; null for what is not known.
  const char* keep_text(const roster::Value& value);
  const char* const* keep_list(const roster::Value& value);

  roster::Job job;
  roster::HostMatcher matcher;
  // The record that was last handed out, which the next set of variables adds to.
  std::optional<roster::Record> handed_out;
  // The facts that have numbers for keys, so that their getters cannot fail after a read.
  std::map<roster_job_text_key, const char*> texts_by_key;
  std::map<roster_job_number_key, std::int64_t> numbers_by_key;

 private:
  std::set<std::string> texts_;
  std::map<roster::List, std::vector<const char*>> lists_;
};

namespace roster::capi {

// Runs `read` as one use of the job: its warnings are issued, or under `strict` refused.
template <typename Read>
auto use(roster_job* handle, const Read& read) {
  require(handle);
  return handle->job.strictly([&] { return read(handle->job); });
}

// The same where the job is optional: without one, files and CPUs are this process's own.
template <typename Read>
auto use_or_bare(roster_job* handle, const Read& read) {
  if (handle != nullptr) return use(handle, read);
  Job bare({.bare = true});
  return read(bare);
}

// The variables that `add` gives a child, with the record that marks them.
template <typename Add>
std::vector<Variable> change_environment(roster_job* handle, const Add& add) {
  auto [variables, record] = use(handle, [&](Job& job) {
    Changes changes = start_changes(job, handle->handed_out ? &*handle->handed_out : nullptr);
    add(job, changes);
    Record left = changes.record;
    return std::pair(std::move(changes).finish(), std::move(left));
  });
  handle->handed_out = std::move(record);
  return variables;
}

inline void visit_variables(const std::vector<Variable>& variables, roster_variable_visitor visit,
                            void* data) {
  for (const auto& [name, value] : variables)
    call_back(visit, data, name.c_str(), value ? value->c_str() : nullptr);
}

}  // namespace roster::capi
