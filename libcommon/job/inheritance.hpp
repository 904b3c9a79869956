// What this process may believe of the record that it inherited.
#pragma once

#include "job/job_section.hpp"

namespace roster {

class Job;

struct Inheritance {
  Identity self;
  Record record;  // only the sections that hold
  std::unique_ptr<RecordedNodes> nodes;
  // Whether the record was left by another job, and whether the launcher's variables were too.
  bool is_from_another_job = false;
  bool has_stale_task = false;
  // A section that does not hold, but tells which GPU list was only inherited.
  std::optional<GpuSection> foreign_gpus;

  // Only in the process that a launcher has just started for `roster run` or `roster shell`.
  std::optional<LaunchSection> arrival;
  std::int32_t program = 0;
};

Inheritance find_inheritance(Job& job);

}  // namespace roster
