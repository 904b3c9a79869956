// The plan for this host, from what the job and the launcher tell.
#pragma once

#include "job/job.hpp"
#include "seats/plan.hpp"

namespace roster {

// What the user chose in the place of the job's own figures.
struct BindChoices {
  Count tasks;
  Count cores_per_task;
  Text cpus;
};

struct Binding {
  const Layout& layout;
  Demand demand;
  List gpu_ids;  // of the demand's GPUs; "" where not known
  std::vector<Seat> seats;
  // Why there is no plan. Each seat then has the CPUs that this process has.
  Text kept;
};

// Whether this very task has been bound, and is still within those CPUs.
bool is_bound_already(Job& job, const Layout& layout);

// Without a choice, for this launch's tasks, or outside a task for the slots.
Binding plan_for_host(Job& job, const BindChoices& choices);

// The same for binding this process, which outside a task is alone. A kept one has warned.
Binding plan_for_self(Job& job);

}  // namespace roster
