#include "adapter.hpp"

#include <cstdio>
#include <string>

namespace roster::openmpi {

void check(roster_status status) {
  if (status != ROSTER_OK) throw std::runtime_error(roster_last_error());
}

Job open_job() {
  roster_options* options = nullptr;
  check(roster_options_create(&options));
  const std::unique_ptr<roster_options, Destroy<roster_options_destroy>> owner(options);
  check(roster_options_set_default(options, "ask", "auto"));
  if (!orte_keep_fqdn_hostnames) check(roster_options_set_default(options, "short_names", "true"));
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

Plan create_plan() {
  roster_plan* plan = nullptr;
  check(roster_plan_create(&plan));
  return Plan(plan);
}

Map place(roster_job* job, const roster_plan* plan) {
  roster_map* map = nullptr;
  check(roster_map_place(job, plan, &map));
  return Map(map);
}

void report(const char* message) noexcept { std::fprintf(stderr, "roster: %s\n", message); }

void report_warnings(const roster_job* job, std::int64_t first) {
  for (std::int64_t i = first; i < roster_job_number(job, ROSTER_WARNING_COUNT); ++i)
    std::fprintf(stderr, "roster: warning: %s\n", roster_job_warning(job, i));
}

bool is_named(const mca_base_framework_t& framework) {
  const char* selection = framework.framework_selection;
  if (selection == nullptr || selection[0] == '^') return false;
  return (std::string(",") + selection + ",").find(",roster,") != std::string::npos;
}

orte_node_t* head_node() {
  return static_cast<orte_node_t*>(opal_pointer_array_get_item(orte_node_pool, 0));
}

}  // namespace roster::openmpi
