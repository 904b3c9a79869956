#include "job/job_gpus.hpp"

#include "job/cores.hpp"

namespace roster {
namespace {

constexpr const char* by_drivers = "the driver's list and the device files";

bool holds(const List& list, const std::string& item) {
  return std::ranges::find(list, item) != list.end();
}

List first_numbers(std::int64_t count) {
  List numbers;
  for (std::int64_t id = 0; id < std::min(count, most_gpus); ++id) numbers.push_back(cat(id));
  return numbers;
}

// Whether the job has the node to itself, as far as its CPUs tell. Sites with launch nodes give
// whole nodes. Others may keep some cores for the system, or may have given them to another job.
bool holds_whole_node(Job& job) {
  if (job.has_trait(ROSTER_TRAIT_DECLARED | ROSTER_TRAIT_NO_SCHEDULER |
                    ROSTER_TRAIT_CORES_AT_LEAST) ||
      job.allocation().launch_node())
    return true;
  const Count cores = if_known(job, [&] { return granted_cores_here(job); });
  if (!cores) return true;
  // A scheduler that counts slots gives a node one for each core, and not for each thread.
  const bool counts_slots = job.scheduler().reading[ROSTER_FACT_CORES_PER_SLOT].number.has_value();
  const Machine machine = job.world().machine();
  const std::int64_t all = counts_slots ? machine.cores : machine.threads;
  if (*cores < all && *cores >= all - all / 8) {
    job.warn(
        "the job has ", *cores, " of this host's ", all,
        " CPUs and was allocated no GPU, so the GPUs may be another job's; if the node is yours, "
        "list them in ",
        usual_variable(machine.gpu_vendor));
  }
  return *cores >= all;
}

// A scheduler that counts none anywhere may just not know of GPUs.
bool only_other_nodes_have_gpus(Job& job) {
  const Position here = job.allocation().whereabouts().here;
  const Column& counts = job.scheduler().reading.gpus;
  if (!here || counts[*here] != 0) return false;
  for (std::size_t node = 0; node < counts.size(); ++node) {
    if (counts[node] > 0) return true;
  }
  return false;
}

// A launcher copies the script's list to every host, and a script may have a fixed one.
bool reaches_outside(Job& job, const Visible& visible, const List& granted) {
  const HostGpus host = gpus_by_drivers(job.world());
  List cards = visible.ids;
  for (std::string& id : cards) {
    for (const HostGpus::Device& device : host.devices) {
      if (lowered(device.uuid).starts_with(lowered(id))) id = device.card;
    }
  }
  // Sites differ in whether the scheduler counts Intel's cards or tiles.
  if (!std::ranges::all_of(cards, all_digits) || !std::ranges::all_of(granted, all_digits) ||
      visible.variable == usual_variable("intel"))
    return false;
  if (host.hides_some || (host.is_checked && host.cards() <= std::ssize(granted))) return false;
  // A cgroup that roster cannot see, or an MPS server, numbers the job's GPUs from 0 again.
  const bool may_be_renumbered =
      !host.is_checked || job.world().variable("CUDA_MPS_PIPE_DIRECTORY") != nullptr ||
      job.world().variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") != nullptr;
  const auto is_within = [&](const List& all) {
    return std::ranges::all_of(cards, [&](const std::string& id) { return holds(all, id); });
  };
  return !is_within(granted) &&
         !(may_be_renumbered && is_within(first_numbers(std::ssize(granted))));
}

Gpus with_list(Gpus gpus, const Visible& list, const std::string& source) {
  gpus.ids.emplace();
  gpus.count = 0;
  gpus.source = source;
  gpus.origin.variable = list.variable;
  gpus.origin.job_entries = list.entries;
  gpus.origin.job_ids = list.ids;
  if (list.is_unapplied) gpus.origin.job_variables[list.variable] = join(list.entries, ",");
  return gpus;
}

// The devices of these cards, or with none given all that can be opened.
Visible devices_of(const HostGpus& host, const std::optional<List>& cards) {
  Visible list{usual_variable(host.vendor)};
  const bool is_confined = host.is_checked && cards && host.cards() <= std::ssize(*cards);
  if (cards && ((!host.is_checked && host.devices_per_card == 1) ||
                !std::ranges::all_of(*cards, all_digits))) {
    list.entries = list.ids = *cards;
  } else {
    for (std::size_t number = 0; number < host.devices.size(); ++number) {
      const HostGpus::Device& device = host.devices[number];
      if (cards && !is_confined ? !holds(*cards, device.card) : device.is_display) continue;
      list.entries.push_back(cat(number));
      list.ids.push_back(device.id);
    }
  }
  list.is_unapplied = list.ids.size() != host.devices.size();
  return list;
}

std::string source_of(Job& job, int fact) {
  const std::string& told = job.scheduler().reading[fact].source;
  return told.empty() ? job.scheduler().name : cat(job.scheduler().name, ": ", told);
}

Gpus by_schedulers_ids(Job& job, const Gpus& gpus, const List& granted) {
  const Visible list = devices_of(host_gpus(job.world()), granted);
  if (list.ids.size() < granted.size()) {
    job.warn("the job has ", granted.size(), " of this host's GPUs, but this process can open ",
             list.ids.size(), "; a container must be given their device files");
  }
  const bool are_others = list.ids != granted && gpus_by_drivers(job.world()).hides_some;
  return with_list(
      gpus, list,
      are_others ? by_drivers : source_of(job, ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE)));
}

Gpus by_list(Job& job, Gpus gpus, Visible visible) {
  if (visible.warning) job.warn(*visible.warning);
  const std::string source = gpus.origin.found_variables.contains(visible.variable)
                                 ? visible.variable
                                 : "NVIDIA_VISIBLE_DEVICES";
  auto granted = visible.ids.empty() ? std::nullopt : if_known(job, [&] {
    return only_other_nodes_have_gpus(job) ? List() : granted_gpu_ids(job);
  });
  if (granted && reaches_outside(job, visible, *granted)) {
    job.warn(
        source, " names the GPUs ", printable(join(visible.ids, ",")),
        ", but on this host the job has ", granted->empty() ? "none" : join(*granted, ","),
        "; it may have been copied from another host. `roster exec` and `roster run` correct it");
    gpus = by_schedulers_ids(job, gpus, *granted);
    gpus.origin.job_variables = {{gpus.origin.variable, join(gpus.origin.job_entries, ",")}};
    return gpus;
  }
  // Where a cgroup hides the other GPUs, the job's are numbered from 0 again.
  if (granted && visible.ids == first_numbers(std::ssize(*granted)) &&
      !gpus_by_drivers(job.world()).hides_some)
    visible.ids = *granted;
  return with_list(gpus, visible, source);
}

Gpus without_list(Job& job, Gpus gpus) {
  const Count granted = granted_gpus_here(job);
  const auto counted = [&](const Visible& list) {
    return with_list(gpus, list, source_of(job, ROSTER_FACT_GPUS_HERE));
  };
  if (granted == 0) return counted({});
  if (const auto ids = granted_gpu_ids(job)) return by_schedulers_ids(job, gpus, *ids);

  const HostGpus host = host_gpus(job.world());
  const char* source = host.is_checked ? by_drivers : "the machine";
  if (granted && host.cards() == 0 && !host.is_checked)
    return counted(devices_of(host, first_numbers(*granted)));
  if (granted >= host.cards()) {
    if (granted > host.cards() && host.hides_some) {
      job.warn("the job has ", *granted, " of this host's GPUs, but this process can open ",
               host.cards(), "; a container must be given their device files");
    }
    return with_list(gpus, devices_of(host, std::nullopt), source);
  }
  if (granted) {
    job.warn("the job has ", *granted, " of this host's ", host.cards(),
             " GPUs, but nothing tells which");
    gpus.count = job.allocation().share_here().of_rounding_up(*granted);
    return gpus;
  }

  const Allocation& allocation = job.allocation();
  gpus.source = source;
  if (host.cards() == 0) {
    gpus.ids.emplace();
    // hwloc cannot prove that a machine has none.
    if (host.is_checked) gpus.count = 0;
  } else if (allocation.has_this_host() || allocation.whereabouts().here) {
    // Whatever hides some GPUs has left the job its own.
    if (host.hides_some || holds_whole_node(job))
      return with_list(gpus, devices_of(host, std::nullopt), source);
    return with_list(gpus, {}, "the job shares this node, and was allocated none");
  } else {
    gpus.count = host.cards() * host.devices_per_card;
  }
  return gpus;
}

}  // namespace

std::optional<Visible> gpus_by_variables(Job& job, const TextMap& variables) {
  const List vendors = vendors_with_variables(variables);
  if (vendors.empty()) return std::nullopt;
  const bool names_uuid = std::ranges::any_of(
      variables, [](const auto& each) { return each.second.find("GPU-") != std::string::npos; });
  const HostGpus host = gpus_by_drivers(job.world(), names_uuid ? Uuids::wanted : Uuids::if_free);
  if (host.is_checked) return visible_gpus(variables, *host.vendor, host);
  // A task spares itself the look at the bus where the variables agree on the vendor.
  if (vendors.size() > 1 || !if_known(job, [&] { return job.in_task(); })) {
    if (const Text vendor = host_gpus(job.world()).vendor) return visible_gpus(variables, *vendor);
  }
  // A site may blank one vendor's variable on the other's nodes.
  for (const std::string& vendor : vendors) {
    if (auto found = visible_gpus(variables, vendor); !found->ids.empty()) return found;
  }
  return visible_gpus(variables, vendors.front());
}

Gpus find_jobs_gpus(Job& job, const TextMap& variables) {
  const Gpus gpus{.origin = {.found_variables = variables, .job_variables = variables}};
  const auto visible = gpus_by_variables(job, variables);
  return visible ? by_list(job, gpus, *visible) : without_list(job, gpus);
}

}  // namespace roster
