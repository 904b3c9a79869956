// Slurm's variables for the whole job, and for the step that this process is in.
#pragma once

#include <vector>

#include "adapter/host.hpp"
#include "counts.hpp"
#include "hostlist/index.hpp"

namespace roster::plugin::slurm {

// A plain job has one component; a heterogeneous one has several.
struct Component {
  HostList names;
  Setting list;
  Setting node_count;
  Setting tasks;
  Setting cpus;
  Setting cpus_per_task;
  std::string suffix;  // of its variables
};

struct Job {
  Setting id;
  std::vector<Component> components;  // none outside a job
};

Job read_job(const Host& host);

// From Slurm 26.05 on, the distribution `block` numbers the nodes by the site's topology.
bool may_order_by_topology(const Host& host);

// Where one of a step's nodes stands in the job.
struct Place {
  std::uint32_t component;
  std::uint32_t position;
};

struct Step {
  HostList names;
  Counts tasks;
  std::vector<Place> places;
  Position here;
  std::optional<std::int64_t> tasks_here;
  std::uint32_t component_here = 0;
  bool is_shell = false;
};

// Nothing in a batch script or an salloc shell, whatever step variables they inherited.
std::optional<Step> read_step(const Host& host, const Job& job);

}  // namespace roster::plugin::slurm
