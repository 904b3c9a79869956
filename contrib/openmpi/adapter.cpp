#include "adapter.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace roster::openmpi {

void check(roster_status status) {
  if (status != ROSTER_OK) throw std::runtime_error(roster_last_error());
}

Job read_job(const char* readers) {
  roster_options* options = nullptr;
  check(roster_options_create(&options));
  const std::unique_ptr<roster_options, Destroy<roster_options_destroy>> owner(options);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): mpirun changes its environment on this thread only
  if (!orte_keep_fqdn_hostnames && std::getenv("ROSTER_MCA_short_names") == nullptr)
    check(roster_options_set(options, "short_names", "true"));
  if (readers != nullptr) check(roster_options_set(options, "ras", readers));
  roster_job* job = nullptr;
  check(roster_job_read(options, &job));
  return Job(job);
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
