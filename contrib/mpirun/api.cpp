#include "api.hpp"

namespace roster::mpirun {

void check(roster_status status) {
  if (status != ROSTER_OK) throw std::runtime_error(roster_last_error());
}

Job open_job(bool keeps_domains, const char* only) {
  roster_options* options = nullptr;
  check(roster_options_create(&options));
  const std::unique_ptr<roster_options, Destroy<roster_options_destroy>> owner(options);
  check(roster_options_set_default(options, "ask", "auto"));
  if (!keeps_domains) check(roster_options_set_default(options, "short_names", "true"));
  if (only != nullptr) {
    check(roster_options_set(options, "ras", only));
    check(roster_options_set(options, "part", "0/1"));
  }
  roster_job* job = nullptr;
  check(roster_job_open(options, 0, &job));
  return Job(job);
}

std::int64_t number_of(roster_job* job, const char* fact) {
  std::int64_t number = ROSTER_UNKNOWN;
  check(roster_job_get_number(job, fact, &number));
  return number;
}

std::string_view text_of(roster_job* job, const char* fact) {
  const char* text = nullptr;
  check(roster_job_get_text(job, fact, &text));
  return text != nullptr ? text : "";
}

void report_warnings(const roster_job* job, std::int64_t first) {
  for (std::int64_t i = first; i < roster_job_number(job, ROSTER_WARNING_COUNT); ++i)
    std::fprintf(stderr, "roster: warning: %s\n", roster_job_warning(job, i));
}

}  // namespace roster::mpirun
