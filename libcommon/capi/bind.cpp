// Tasks onto this host's cores, GPUs and network cards.
#include "launch/bind.hpp"

#include "capi/job.hpp"
#include "report/bind_text.hpp"

using namespace roster;
using namespace roster::capi;

roster_status roster_job_write_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                       const char* cpus, int json, roster_sink sink, void* data) {
  return guarded([&] {
    const auto chosen = [](std::int64_t value) {
      return value == ROSTER_UNKNOWN ? Count() : Count(value);
    };
    const BindChoices choices{chosen(tasks), chosen(cores_per_task), text_or_nothing(cpus)};
    write_to(sink, data, [&](Writer& out) {
      (json != 0 ? write_binding_json : write_binding_picture)(
          out, use(job, [&](Job& read) { return plan_for_host(read, choices); }));
    });
  });
}

roster_status roster_job_bind(roster_job* job, unsigned flags, roster_variable_visitor visit,
                              void* data) {
  return guarded([&] {
    const SelfBinding self = use(job, [&](Job& read) {
      return binding_for_self(read, (flags & ROSTER_BIND_OWN_GPUS) != 0);
    });
    self.set_affinity();
    if (visit != nullptr) visit_variables(self.variables, visit, data);
  });
}
