#include "launch/second_launcher.hpp"
#include "os/children.hpp"
#include "session.hpp"

namespace roster::command {

void run_bind(const Request& request, Session& session) {
  if (request.tasks == ROSTER_UNKNOWN || request.cores_per_task == ROSTER_UNKNOWN)
    fail("expected a count of at least 1, found -1");
  print_from([&](auto sink, void* data) {
    return roster_job_write_binding(session.job(), request.tasks.value_or(ROSTER_UNKNOWN),
                                    request.cores_per_task.value_or(ROSTER_UNKNOWN),
                                    or_null(request.cpus), request.json ? 1 : 0, sink, data);
  });
}

void run_env(const Request& request, Session& session) {
  print_from([&](auto sink, void* data) {
    return roster_job_write_variables(session.job(), or_null(request.count), request.json ? 1 : 0,
                                      sink, data);
  });
}

void run_exec(const Request& request, Session& session) {
  if (request.words.empty()) fail<UsageError>("expected: roster exec -- COMMAND [ARGUMENT...]");
  const char* misplaced = nullptr;
  check(roster_job_get_text(session.job(), "misplaced", &misplaced));
  if (misplaced != nullptr) fail(misplaced);
  roster_job* job = session.job();
  const roster_variable_visitor set = [](void* /*data*/, const char* name, const char* value) {
    set_variable(name, text_or_nothing(value));
  };
  check(roster_job_variables(job, or_null(request.count), set, nullptr));
  const unsigned flags = (request.bind ? 0 : ROSTER_BIND_PART_ONLY) |
                         (request.own_gpus ? ROSTER_BIND_OWN_GPUS : 0) |
                         (request.pin_threads ? ROSTER_BIND_PIN_THREADS : 0);
  check(roster_job_bind(job, flags, set, nullptr));
  if (has_several_gpus(job->job) && names_node_launcher(job->job, request.words)) {
    for (const char* prefix : {"", "APPTAINERENV_", "SINGULARITYENV_"})
      set_variable(cat(prefix, device_variable), std::nullopt);
  }
  session.report();
  session.restore_environment();
  become(request.words);
}

}  // namespace roster::command
