// The commands that print something of the job.
#include "session.hpp"

namespace roster::command {
namespace {

void print_report(roster_job* job, roster_report report) {
  print_from([&](auto sink, void* data) { return roster_job_write(job, report, sink, data); });
}

void print_warnings(Session& session) {
  const roster_sink discard = [](void*, const char*, std::size_t) { return 0; };
  check(roster_job_write(session.job(), ROSTER_REPORT_JSON, discard, nullptr));
  for (const std::string& warning : session.take_warnings()) print(warning + '\n');
}

void add_limit(void* lines, const char* source, std::int64_t limit) {
  std::string label = source;
  label.resize(11, ' ');
  *static_cast<std::string*>(lines) +=
      label + (limit == ROSTER_UNKNOWN ? "none" : std::to_string(limit)) + '\n';
}

}  // namespace

void run_show(const Request& request, Session& session) {
  print_report(session.job(), request.json ? ROSTER_REPORT_JSON : ROSTER_REPORT_SUMMARY);
  if (request.json) session.take_warnings();
}

void run_info(const Request& request, Session& session) {
  print_report(session.job(), request.json ? ROSTER_REPORT_INFO_JSON : ROSTER_REPORT_INFO);
}

void run_capture(const Request& /*request*/, Session& session) {
  print_report(session.job(ROSTER_RECORD), ROSTER_REPORT_CAPTURE);
}

void run_hosts(const Request& request, Session& session) {
  print_from([&](auto sink, void* data) {
    return roster_job_write_hosts(session.job(), or_null(request.format), or_null(request.count),
                                  or_null(request.entry_template), or_null(request.separator), sink,
                                  data);
  });
}

void run_get(const Request& request, Session& session) {
  const std::string& name = request.words.front();
  // These two are printed a line each.
  if (name == "nodes" || name == "warnings") {
    name == "nodes" ? run_hosts(request, session) : print_warnings(session);
    return;
  }
  const char* text = nullptr;
  check(roster_job_explain(session.job(), name.c_str(), ROSTER_ABOUT_ERROR, &text));
  if (text != nullptr) throw Failure(bad_input, text);
  check(roster_job_get_text(session.job(), name.c_str(), &text));
  if (text == nullptr)
    throw Failure(bad_input, name + " is not known here; 'roster show' tells what is");
  print(std::string(text) + '\n');
}

void run_cores(const Request& request, Session& session) {
  const unsigned flags =
      (request.of_job ? ROSTER_CORES_OF_JOB : 0) | (request.physical ? ROSTER_CORES_PHYSICAL : 0);
  std::string lines;
  if (request.all) {
    check(roster_job_core_limits(session.job(), flags, add_limit, &lines));
  } else {
    std::int64_t cores = 0;
    check(roster_job_usable_cores(session.job(), flags, &cores));
    lines = std::to_string(cores) + '\n';
  }
  print(lines);
}

}  // namespace roster::command
