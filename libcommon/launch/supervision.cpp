#include "launch/supervision.hpp"

#include <filesystem>

#include "text/signals.hpp"

namespace roster {
namespace {

// Less than a pipe holds.
constexpr std::int64_t small_input_bytes = 48 << 10;
constexpr std::int64_t short_read_bytes = 4096;

// From text such as "TERM=ALRM INT=ABRT+USR1".
SignalRoutes parse_routes(std::string_view text) {
  SignalRoutes routes;
  for (const std::string_view route : split(text, " ")) {
    const auto [wanted, sent] = cut(route, '=');
    for (const std::string_view name : split(sent, "+"))
      routes[parse_signal(wanted)].push_back(parse_signal(name));
  }
  return routes;
}

void add_warning_signal(Job& job, const RunRequest& request, TaskOptions& tasks) {
  const char* name = signal_name(static_cast<int>(*request.signal));
  const Count end = or_unknown(job, [&] { return job.number(ROSTER_FACT_END_TIME); });
  if (!end) {
    job.warn("the job has no known time limit, so --signal will send no ", name);
    return;
  }
  const std::int64_t left = std::max<std::int64_t>(*end - job.world().now(), 0);
  std::int64_t before = request.seconds_before_end;
  // A signal at once would end the program before it has set its handler.
  if (before >= left) {
    before = left / 2;
    job.warn("the job has only ", left, " s left, so ", name, " will come ", before,
             " s before its end");
  }
  tasks.warning_signal = static_cast<int>(*request.signal);
  tasks.warning_time = *end - before;
}

}  // namespace

std::int64_t seconds_of(Job& job, const char* parameter, std::int64_t least) {
  constexpr std::int64_t a_day = 86400;
  return within(cat("parameter ", parameter),
                [&] { return parse_integer(job.parameters().text(parameter), least, a_day); });
}

void plan_supervision(Job& job, const RunRequest& request, const Reading& launcher,
                      LaunchPlan& plan) {
  TaskOptions& tasks = plan.tasks;
  tasks.directory = request.directory ? *request.directory : working_directory(job);
  tasks.grace = request.has_nothing_to_save ? 1 : seconds_of(job, "run_grace");
  tasks.has_nothing_to_save = request.has_nothing_to_save;
  tasks.label = request.label;
  if (request.output) tasks.output = std::filesystem::path(tasks.directory) / *request.output;
  tasks.appends =
      request.output && if_known(job, [&] { return job.number(ROSTER_FACT_RESTART_COUNT); }) > 0;
  if (request.signal) add_warning_signal(job, request, tasks);
  tasks.keeps_highest_status = launcher.has(ROSTER_TRAIT_HIGHEST_STATUS);
  tasks.needs_abort_message = launcher.has(ROSTER_TRAIT_ABORT_BY_PMI);
  if (!request.event_token) return;

  tasks.is_in_line = job.record().line.has_value();
  if (launcher.has(ROSTER_TRAIT_REDIRECTED)) {
    if (tasks.is_in_line)
      fail("run_flags would hide from `roster each` how the tasks end; use --output instead");
    job.warn(
        "run_flags takes the tasks' output from roster, so signals and failures are left to the "
        "launcher; --output keeps both");
    return;
  }
  tasks.event_token = request.event_token;
  plan.launcher_is_shielded = launcher.has(ROSTER_TRAIT_NEEDS_SHIELD);
  // The line's worker sees for itself what happens on its own host.
  tasks.must_know_of_signals = tasks.is_in_line && !plan.launcher_is_local;
  tasks.fails_after_oom = launcher.has(ROSTER_TRAIT_FAILS_AFTER_OOM) && tasks.size > 1;
  tasks.needs_all_hosts = launcher.has(ROSTER_TRAIT_NEEDS_ALL_HOSTS);
  if (launcher.has(ROSTER_TRAIT_SMALL_INPUT))
    tasks.input_window =
        launcher.has(ROSTER_TRAIT_SHORT_READS) ? short_read_bytes : small_input_bytes;
  tasks.signal_routes = parse_routes(launcher.text(ROSTER_FACT_SIGNAL_ROUTES).value_or(""));
  if (const Text& command = launcher.text(ROSTER_FACT_SIGNAL_COMMAND))
    plan.signal_command = to_list(split(*command, " "));
  tasks.signals_by_command = !plan.signal_command.empty();
  if (const Text& notices = launcher.text(ROSTER_FACT_SIGNAL_NOTICES))
    plan.signal_notices = to_list(split(*notices, "\n"));
}

}  // namespace roster
