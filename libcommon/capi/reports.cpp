// The job in the forms that other tools, and people, take.
#include "report/reports.hpp"

#include "capi/job.hpp"
#include "job/capture.hpp"
#include "launch/bind.hpp"
#include "launch/variables.hpp"
#include "report/host_formats.hpp"
#include "report/model.hpp"

using namespace roster;
using namespace roster::capi;

namespace {

std::vector<Variable> variables_of(roster_job* handle, const char* count) {
  const auto rule = count != nullptr ? std::optional(CountRule::parse(count)) : std::nullopt;
  return change_environment(
      handle, [&](Job& job, Changes& changes) { add_task_variables(job, rule, changes); });
}

std::string whole_capture(Job& job) {
  job.setup().recorded();
  or_unknown(job, [&] { return &job.world().layout(); });
  for (const std::string& name : binding_variables()) job.environment()[name];
  return capture_of(job, user_variables());
}

std::string short_report(roster_job* handle, roster_report report) {
  switch (report) {
    case ROSTER_REPORT_SUMMARY: return use(handle, summary_of);
    case ROSTER_REPORT_INFO: return info_as_text(handle->job);
    case ROSTER_REPORT_INFO_JSON: return info_as_json(handle->job);
    case ROSTER_REPORT_CAPTURE: return whole_capture(handle->job);
    case ROSTER_REPORT_TRACE: return trace_of(handle->job);
    default: fail<UsageError>("there is no report ", int{report});
  }
}

}  // namespace

roster_status roster_job_variables(roster_job* job, const char* count,
                                   roster_variable_visitor visit, void* data) {
  return guarded([&] {
    require(visit);
    visit_variables(variables_of(job, count), visit, data);
  });
}

roster_status roster_job_write_variables(roster_job* job, const char* count, int json,
                                         roster_sink sink, void* data) {
  return guarded([&] {
    write_to(sink, data, [&](Writer& out) {
      (json != 0 ? write_json_object : write_shell_lines)(out, variables_of(job, count));
    });
  });
}

const char* roster_host_format(int64_t index) {
  const auto formats = host_formats();
  return index >= 0 && index < std::ssize(formats) ? formats[index].name.data() : nullptr;
}

roster_status roster_job_write_hosts(roster_job* job, const char* format, const char* count,
                                     const char* entry, const char* separator, roster_sink sink,
                                     void* data) {
  return guarded([&] {
    HostFormat chosen = format != nullptr ? find_host_format(format) : host_formats().front();
    if (entry != nullptr) chosen.entry = entry;
    if (separator != nullptr) chosen.separator = separator;
    check_format(chosen);
    const CountRule rule = count != nullptr ? CountRule::parse(count) : CountRule();
    write_to(sink, data, [&](Writer& out) {
      const NodeCounts counts = use(job, [&](Job& read) {
        read.named_nodes();
        NodeCounts found(read, rule);
        check_counts(read, found, chosen);
        return found;
      });
      const auto shaped = reachable_names(job->job);
      write_hosts(out, shaped ? *shaped : job->job.nodes().names().list(), counts, chosen);
    });
  });
}

roster_status roster_job_write(roster_job* job, roster_report report, roster_sink sink,
                               void* data) {
  return guarded([&] {
    require(job);
    write_to(sink, data, [&](Writer& out) {
      if (report == ROSTER_REPORT_JSON) {
        use(job, [](Job& read) { return Model(read); }).write(out, job->job.warnings());
      } else {
        out.write_through(short_report(job, report));
      }
    });
  });
}

roster_status roster_capture(const roster_options* options, char** yaml) {
  return guarded([&] {
    require(yaml);
    JobOptions recording = options != nullptr ? options->job : JobOptions();
    recording.record = true;
    Job job(recording);
    *yaml = duplicate(whole_capture(job));
  });
}
