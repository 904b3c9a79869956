#include "job/gpu_places.hpp"

#include <numeric>

#include "job/host_gpus.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

using Places = std::vector<std::size_t>;  // in the layout's list

bool is_set_to(Job& job, const char* variable, std::string_view value) {
  const char* found = job.environment()[variable];
  return found != nullptr && equal_ignoring_case(trim(found), value);
}

// A runtime takes the start of a UUID too, and Intel's "1.0" is a tile of card 1.
std::optional<Places> read_as(const Layout& layout, const List& ids, const Places& numbering,
                              std::int64_t devices_per_card) {
  Places places;
  for (const std::string& id : ids) {
    Count number = to_integer(cut(id, '.').first);
    if (all_digits(id) && number) *number /= devices_per_card;
    const auto named = std::ranges::find_if(layout.gpus, [&](const Layout::Gpu& gpu) {
      return lowered(gpu.uuid).starts_with(lowered(id));
    });
    if (number ? *number >= std::ssize(numbering) : named == layout.gpus.end()) return std::nullopt;
    places.push_back(number ? numbering[*number] : named - layout.gpus.begin());
    if (layout.gpus[places.back()].hidden) return std::nullopt;
  }
  return places;
}

// Unless the driver has told which GPUs are hidden, a number may count all, or just the others.
std::optional<Places> find_places(Job& job, const Layout& layout, const List& ids) {
  const HostGpus host = host_gpus(job.world());
  Places numbering(layout.gpus.size());
  std::iota(numbering.begin(), numbering.end(), 0);
  auto among_all = read_as(layout, ids, numbering, host.devices_per_card);
  if (host.hides_some) return among_all;
  std::erase_if(numbering, [&](std::size_t gpu) { return layout.gpus[gpu].hidden; });
  auto among_usable = read_as(layout, ids, numbering, host.devices_per_card);
  if (among_all && among_usable && among_all != among_usable) return std::nullopt;
  return among_all ? among_all : among_usable;
}

Text doubt_about_numbers(Job& job, const Layout& layout, const List& ids) {
  if (std::ranges::any_of(ids, all_digits) && layout.gpus_differ &&
      !is_set_to(job, "CUDA_DEVICE_ORDER", "PCI_BUS_ID"))
    return "CUDA numbers unlike GPUs by their speed; set CUDA_DEVICE_ORDER=PCI_BUS_ID";
  return std::nullopt;
}

// Which is which does not matter where all are in one place.
Devices not_found(const Layout& layout, const List& ids, const std::string& doubt) {
  const auto& all = layout.gpus;
  if (!all.empty() &&
      std::ranges::all_of(all, [&](const auto& gpu) { return gpu.near == all[0].near; }))
    return {ids, std::vector(ids.size(), all[0].near)};
  return {ids, std::vector(ids.size(), CpuSet().set()), doubt};
}

}  // namespace

Devices locate_gpus(Job& job, const Layout& layout, const List& ids) {
  if (const Text doubt = doubt_about_numbers(job, layout, ids))
    return not_found(layout, ids, *doubt);
  const auto places = find_places(job, layout, ids);
  if (!places) {
    return not_found(layout, ids,
                     cat("cannot tell which of this host's ", layout.gpus.size(), " GPUs ",
                         excerpt(join(ids, ",")), " stands for"));
  }
  Devices devices{ids};
  for (const std::size_t place : *places) devices.near.push_back(layout.gpus[place].near);
  return devices;
}

Devices locate_tasks_gpus(Job& job, const Layout& layout, const Gpus& gpus, std::int64_t tasks) {
  const List seen = gpus.ids.value_or(List());
  Devices own = locate_gpus(job, layout, seen);
  const Count rank = job.task_number(ROSTER_FACT_LOCAL_RANK);
  if (!rank || rank >= tasks || seen.empty()) return own;
  const TaskGroup group = group_of_task(job, *rank, tasks);
  if (group.groups == 1) return own;

  List ids(group.groups * seen.size());
  const std::int64_t first = group.index * std::ssize(seen);
  std::ranges::copy(seen, ids.begin() + first);
  // On a whole node, the launcher may have dealt them just as roster does.
  Devices all{ids};
  for (const Layout::Gpu& gpu : layout.gpus) all.near.push_back(gpu.near);
  if (!own.doubt && all.near.size() == ids.size() &&
      std::ranges::none_of(all.near, &CpuSet::none) &&
      std::equal(own.near.begin(), own.near.end(), all.near.begin() + first))
    return all;
  return not_found(layout, ids,
                   "each task sees only its own GPUs, so it cannot tell where the others' are; "
                   "ask for GPUs by the node, and add --own-gpus");
}

}  // namespace roster
