#include "launch/bind.hpp"

#include "binding/in_job.hpp"
#include "binding/record.hpp"
#include "job/cores.hpp"
#include "job/gpus.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr const char* nic_variable = "ROSTER_NIC";

// OpenMP's lists have no ranges with a dash.
std::string places_of(const Cores& cores) {
  std::string places;
  for (const Core& core : cores) {
    const char* before = places.empty() ? "{" : ",{";
    for (const std::uint32_t thread : core.threads)
      places += cat(std::exchange(before, ","), thread);
    places += '}';
  }
  return places;
}

// CPUs that are kept may be other tasks' too, so no thread is pinned there.
std::vector<Variable> for_openmp(Job& job, const Cores& cores, bool is_kept) {
  const std::int64_t threads =
      is_kept ? std::min(std::ssize(cores), core_limits(job, {.physical = true}).usable())
              : std::ssize(cores);
  const auto& [count, places, policy] = openmp_variables;
  std::vector<Variable> variables{{count, cat(threads)},
                                  {places, is_kept ? Text() : places_of(cores)},
                                  {policy, is_kept ? Text() : "close"}};
  std::erase_if(variables, [&](const Variable& variable) {
    const char* own = job.environment()[variable.name];
    if (own == nullptr) return !variable.value;
    return *own != '\0' && !is_from_binding(job, variable.name);
  });
  return variables;
}

void add_gpus(Job& job, bool hide_others, std::vector<Variable>& variables) {
  const Gpus gpus = find_gpus(job);
  const auto own = own_gpus(job, gpus);
  if (!own) {
    if (hide_others && gpus.count > 0)
      job.warn("cannot tell which GPUs are this task's, so none is hidden");
    return;
  }
  variables.push_back({"ROSTER_DEVICE", cat(hide_others ? 0 : own->first)});
  if (!hide_others) return;
  const std::string entries =
      join(List(gpus.entries.begin() + own->first, gpus.entries.begin() + own->second), ",");
  variables.push_back({gpus.variable, entries});
  variables.push_back({own_gpus_variable, entries});
}

}  // namespace

void SelfBinding::set_affinity() const {
  if (!cpus.empty()) roster::set_affinity(cpus, may_widen);
}

SelfBinding binding_for_self(Job& job, bool hide_other_gpus) {
  const Layout& layout = job.world().layout();
  SelfBinding self{.may_widen = !layout.is_described && !job.setup().replays(ROSTER_ROLE_TASK)};
  if (!is_bound_already(job, layout)) {
    const Binding binding = plan_for_self(job);
    const Count rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
    const Seat& seat = binding.seats.at(binding.seats.size() > 1 ? rank.value_or(0) : 0);
    const Ids cpus = threads_of(seat.cores);
    if (!binding.kept) self.cpus = cpus;
    self.variables = for_openmp(job, seat.cores, binding.kept.has_value());
    self.variables.push_back(record_binding(job, cpus, self.variables));
    if (seat.nic || job.environment()[nic_variable] != nullptr)
      self.variables.push_back({nic_variable, seat.nic});
  }
  add_gpus(job, hide_other_gpus, self.variables);
  return self;
}

std::vector<Variable> undo_binding(Job& job) {
  if (job.environment()[bound_variable] == nullptr) return {};
  std::vector<Variable> variables{{bound_variable}, {nic_variable}, {own_gpus_variable}};
  for (const char* name : openmp_variables) {
    if (is_from_binding(job, name)) variables.push_back({name});
  }
  return variables;
}

List binding_variables() {
  List names{bound_variable, nic_variable, own_gpus_variable, "CUDA_DEVICE_ORDER",
             "ZE_FLAT_DEVICE_HIERARCHY"};
  names.insert(names.end(), openmp_variables.begin(), openmp_variables.end());
  return names;
}

}  // namespace roster
