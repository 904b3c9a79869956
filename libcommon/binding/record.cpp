#include "binding/record.hpp"

#include "text/strings.hpp"

namespace roster {
namespace {

// The record's fields are the task's checksum, its CPUs, and a checksum for each variable.
std::vector<std::string_view> fields(Job& job) {
  const char* record = job.environment()[bound_variable];
  return split(record != nullptr ? record : "", ":");
}

// Everything that a task starts inherits the record, another job too.
std::string task_sum(Job& job) {
  return job.notes().quietly([&] {
    const Count rank = job.task_number(ROSTER_FACT_RANK);
    const Text id = or_unknown(job, [&] { return job.text(ROSTER_FACT_JOB_ID); });
    return value_sum(cat(id.value_or(""), ' ', job.setup().hostname(), ' ',
                         job.allocation().parts_text(), ' ', rank ? job.launcher().name() : "", ' ',
                         rank.value_or(-1), ' ', job.task_number(ROSTER_FACT_SIZE).value_or(-1)));
  });
}

}  // namespace

Variable record_binding(Job& job, const Ids& cpus, const std::vector<Variable>& given) {
  std::string record = cat(task_sum(job), ':', format_ids(cpus));
  for (const auto& [name, value] : given) {
    if (value) record += ':' + value_sum(name + *value);
  }
  return {bound_variable, record};
}

bool is_bound_already(Job& job, const Layout& layout) {
  const auto record = fields(job);
  return record.size() >= 2 && job.in_task() && record[0] == task_sum(job) &&
         (layout.bound & ~within(bound_variable, [&] {
            return set_of(parse_ids(record[1]));
          })).none();
}

bool is_from_binding(Job& job, const std::string& name) {
  const auto record = fields(job);
  const char* value = job.environment()[name];
  return value != nullptr && std::ranges::count(record, value_sum(name + value)) > 0;
}

}  // namespace roster
