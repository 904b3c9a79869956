// What both components need to join roster's C API to Open MPI's.
#pragma once

#include <roster/roster.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "orte.hpp"

namespace roster::openmpi {

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
using Job = std::unique_ptr<roster_job, Destroy<roster_job_destroy>>;
using Plan = std::unique_ptr<roster_plan, Destroy<roster_plan_destroy>>;
using Map = std::unique_ptr<roster_map, Destroy<roster_map_destroy>>;

// Throws roster's message.
void check(roster_status status);

// Its names are spelt as Open MPI spells those of a host file.
Job open_job();
std::int64_t number_of(roster_job* job, const char* fact);
std::string_view text_of(roster_job* job, const char* fact);
Plan create_plan();
Map place(roster_job* job, const roster_plan* plan);

void report(const char* message) noexcept;
void report_warnings(const roster_job* job, std::int64_t first = 0);

// Whether the user asked for roster, as in `--mca ras roster`.
bool is_named(const mca_base_framework_t& framework);

// Keeps exceptions out of Open MPI: one is reported, and becomes a status that adds no message.
int guarded(const auto& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    report(error.what());
    return ORTE_ERR_SILENT;
  }
}

// Open MPI's arrays have gaps.
template <typename Item>
std::vector<Item*> items_of(opal_pointer_array_t* array) {
  std::vector<Item*> items;
  for (int i = 0; i < array->size; ++i) {
    if (void* item = opal_pointer_array_get_item(array, i))
      items.push_back(static_cast<Item*>(item));
  }
  return items;
}

// The node that mpirun runs on.
orte_node_t* head_node();

}  // namespace roster::openmpi
