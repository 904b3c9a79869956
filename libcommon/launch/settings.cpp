#include "launch/settings.hpp"

#include <filesystem>

#include "launch/line.hpp"
#include "text/signals.hpp"

namespace roster {
namespace {

// "TERM=ALRM INT=ABRT+USR1" becomes "15=14 2=6+10".
std::string routes_by_number(std::string_view routes) {
  List numbered;
  for (const std::string_view route : split(routes, " ")) {
    const auto [wanted, sent] = cut(route, '=');
    List carriers;
    for (const std::string_view name : split(sent, "+"))
      carriers.push_back(cat(parse_signal(name)));
    numbered.push_back(cat(parse_signal(wanted), '=', join(carriers, "+")));
  }
  return join(numbered, " ");
}

void add_warning_signal(Job& job, const RunRequest& request, TextMap& settings) {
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
  settings["signal"] = cat(*request.signal);
  settings["signal_time"] = cat(*end - before);
}

}  // namespace

std::int64_t seconds_of(Job& job, const char* parameter, std::int64_t least) {
  constexpr std::int64_t a_day = 86400;
  return within(cat("parameter ", parameter),
                [&] { return parse_integer(job.parameters().text(parameter), least, a_day); });
}

TextMap launch_settings(Job& job, const RunRequest& request, const Reading& written,
                        std::int64_t size, const std::string& token) {
  const std::string directory = working_directory(job);
  TextMap settings{
      {"size", cat(size)}, {"directory", directory}, {"grace", cat(seconds_of(job, "run_grace"))}};
  const auto add_if = [&](bool holds, const char* key, const std::string& value = "true") {
    if (holds) settings[key] = value;
  };
  if (request.probes) {
    // A probe has nothing to save, and enters the directory itself, so that it can tell of that.
    settings["grace"] = "1";
    settings["directory"] = "/";
  }
  add_if(request.label, "label");
  add_if(request.workers, "whole_lines");
  add_if(request.output.has_value(), "output",
         std::filesystem::path(directory) / request.output.value_or(""));
  if (request.signal) add_warning_signal(job, request, settings);
  add_if(written.has(ROSTER_TRAIT_HIGHEST_STATUS), "keeps_status");
  add_if(written.has(ROSTER_TRAIT_ABORT_BY_PMI), "aborts_by_pmi");
  if (!request.reports) return settings;

  if (written.has(ROSTER_TRAIT_REDIRECTED)) {
    job.warn(
        "run_flags takes the tasks' output from roster, so signals and failures are left to the "
        "launcher; --output keeps both");
    return settings;
  }
  settings["token"] = token;
  add_if(written.has(ROSTER_TRAIT_NEEDS_ALL_HOSTS), "holds_tasks");
  add_if(written.has(ROSTER_TRAIT_SMALL_INPUT), "small_input");
  add_if(written.has(ROSTER_TRAIT_SHORT_READS), "short_reads");
  if (const Text& routes = written.text(ROSTER_FACT_SIGNAL_ROUTES))
    settings["signal_routes"] = routes_by_number(*routes);
  if (const Text& command = written.text(ROSTER_FACT_SIGNAL_COMMAND))
    settings["signal_command"] = *command;
  if (const Text& notices = written.text(ROSTER_FACT_SIGNAL_NOTICES))
    settings["signal_notices"] = *notices;
  return settings;
}

}  // namespace roster
