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
    Affinity affinity;
    const auto variables = change_environment(job, [&](Job& read, Changes& changes) {
      affinity =
          (flags & ROSTER_BIND_PART_ONLY) != 0
              ? keep_to_part(read, changes)
              : bind_self(read,
                          {(flags & ROSTER_BIND_OWN_GPUS) != 0,
                           (flags & ROSTER_BIND_PIN_THREADS) != 0, !users_thread_count(read)},
                          changes);
      changes.renew_copies_in_containers();
    });
    affinity.set(job->job);
    if (visit != nullptr) visit_variables(variables, visit, data);
  });
}
