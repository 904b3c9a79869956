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

// Lines of a limit's source and its value, in units of 2 to the power of `shift`.
struct Limits {
  std::size_t shift = 0;
  std::string lines;

  static void add(void* self, const char* source, std::int64_t limit) {
    auto& [shift, lines] = *static_cast<Limits*>(self);
    std::string label = source;
    label.resize(11, ' ');
    lines += label + (limit == ROSTER_UNKNOWN ? "none" : std::to_string(limit >> shift)) + '\n';
  }
};

void refuse_if_broken(roster_job* job, const char* key) {
  const char* error = nullptr;
  check(roster_job_explain(job, key, ROSTER_ABOUT_ERROR, &error));
  if (error != nullptr) fail(error);
}

[[noreturn]] void refuse_unknown(const std::string& key) {
  fail(key + " is not known here; 'roster show' tells what is");
}

// A line each, as the scheduler spells them.
Text lines_of_nodes(roster_job* job) {
  const char* const* names = nullptr;
  check(roster_job_get_list(job, "nodes", &names));
  if (*names == nullptr) return std::nullopt;
  std::string lines = *names;
  while (*++names != nullptr) (lines += '\n') += *names;
  return lines;
}

Text text_of(roster_job* job, const std::string& name) {
  refuse_if_broken(job, name.c_str());
  const char* text = nullptr;
  check(roster_job_get_text(job, name.c_str(), &text));
  return text != nullptr ? Text(text) : std::nullopt;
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
  if (name == "warnings") {
    print_warnings(session);
    return;
  }
  const Text text = name == "nodes" ? lines_of_nodes(session.job()) : text_of(session.job(), name);
  if (!text && !request.fallback) refuse_unknown(name);
  print((text ? *text : *request.fallback) + '\n');
}

void run_cores(const Request& request, Session& session) {
  const unsigned flags =
      (request.of_job ? ROSTER_CORES_OF_JOB : 0) | (request.physical ? ROSTER_CORES_PHYSICAL : 0);
  Limits limits;
  std::int64_t cores = 0;
  check(request.all ? roster_job_core_limits(session.job(), flags, Limits::add, &limits)
                    : roster_job_usable_cores(session.job(), flags, &cores));
  print(request.all ? limits.lines : std::to_string(cores) + '\n');
}

void run_memory(const Request& request, Session& session) {
  const unsigned flags = request.of_job ? ROSTER_MEMORY_OF_JOB : 0;
  Limits limits{request.unit ? 10 * (1 + choose_among("unit", *request.unit, {"K", "M", "G"})) : 0};
  std::int64_t bytes = 0;
  check(request.all ? roster_job_memory_limits(session.job(), flags, Limits::add, &limits)
                    : roster_job_usable_memory(session.job(), flags, &bytes));
  if (bytes == ROSTER_UNKNOWN) refuse_unknown("memory");
  print(request.all ? limits.lines : std::to_string(bytes >> limits.shift) + '\n');
}

void run_gpus(const Request& /*request*/, Session& session) {
  refuse_if_broken(session.job(), "gpu_ids");
  const char* const* ids = nullptr;
  check(roster_job_get_list(session.job(), "gpu_ids", &ids));
  if (ids == nullptr) refuse_unknown("gpu_ids");
  print(std::to_string(length_of_list(ids)) + '\n');
}

}  // namespace roster::command
