#include "seats/plan.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "seats/near.hpp"
#include "text/error.hpp"

namespace roster {
namespace {

using Seats = std::vector<Seat>;

void check(const Demand& demand, const Cores& cores) {
  if (cores.empty()) fail("there is no CPU to bind to");
  if (demand.cores_per_task.value_or(0) > std::ssize(cores) / demand.tasks) {
    fail(demand.tasks, demand.tasks == 1 ? " task of " : " tasks of ", *demand.cores_per_task,
         " cores cannot be had from ", cores.size(), "; ask for fewer tasks, or fewer cores each");
  }
}

// near
void seat_near_gpus(const Layout& layout, const Demand& demand, const Cores& cores, Seats& seats) {
  std::vector<Group> groups;
  std::vector<std::vector<Seat*>> members;
  for (Seat& seat : seats) {
    const CpuSet near = seat.near_its_gpus(demand);
    const std::size_t group =
        std::ranges::find_if(groups,
                             [&](const Group& other) {
                               return other.near == near || (meet(near, demand.cpus) &&
                                                             !meet(other.near ^ near, demand.cpus));
                             }) -
        groups.begin();
    if (group == groups.size()) {
      groups.push_back({near});
      members.emplace_back();
    }
    ++groups[group].tasks;
    members[group].push_back(&seat);
  }
  const auto shares = divide_by_nearness(layout, cores, groups, demand.cores_per_task);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    auto member = members[group].begin();
    for (Cores& run : cut_into_runs(shares[group], groups[group].tasks, demand.cores_per_task))
      (*member++)->cores = std::move(run);
  }
}

// even: each further task goes to the domain that then has the most cores for each.
std::vector<std::int64_t> tasks_in_each(const std::vector<Cores>& domains, std::int64_t tasks,
                                        std::int64_t at_least) {
  std::vector<std::int64_t> counts(domains.size(), at_least);
  for (std::int64_t placed = at_least * std::ssize(domains); placed < tasks; ++placed) {
    std::size_t best = 0;
    for (std::size_t next = 1; next < domains.size(); ++next) {
      if (std::ssize(domains[next]) * (counts[best] + 1) >
          std::ssize(domains[best]) * (counts[next] + 1))
        best = next;
    }
    ++counts[best];
  }
  return counts;
}

// memory, full
std::vector<Cores> runs_within_domains(const Cores& cores, std::int64_t tasks, Count size) {
  const std::vector<Cores> domains = split_by(cores, &Core::domain);
  std::vector<Cores> runs;
  if (!size && tasks < std::ssize(domains)) {
    runs.resize(tasks);
    for (std::int64_t domain = 0; domain < std::ssize(domains); ++domain) {
      Cores& run = runs[domain * tasks / std::ssize(domains)];
      run.insert(run.end(), domains[domain].begin(), domains[domain].end());
    }
    return runs;
  }
  const auto counts = tasks_in_each(domains, tasks, size ? 0 : 1);
  for (std::size_t domain = 0; domain < domains.size(); ++domain) {
    // A fixed size comes first.
    if (counts[domain] * size.value_or(1) > std::ssize(domains[domain]))
      return cut_into_runs(cores, tasks, size);
    for (Cores& run : cut_into_runs(domains[domain], counts[domain], size))
      runs.push_back(std::move(run));
  }
  return runs;
}

// Nearest to its cores, and then to its GPUs. A card whose place is not known is near every CPU,
// and comes last.
std::vector<std::size_t> nearest_nics(const Layout& layout, const Seat& seat, const CpuSet& gpus) {
  std::map<std::tuple<int, bool, bool>, std::vector<std::size_t>> by_rank;
  for (std::size_t nic = 0; nic < layout.nics.size(); ++nic) {
    const CpuSet& near = layout.nics[nic].near;
    int nearest = INT32_MAX;
    for (const Core& core : seat.cores) nearest = std::min(nearest, distance(layout, core, near));
    const bool is_everywhere = (layout.allowed & ~near).none();
    by_rank[{nearest, !meet(near, gpus), is_everywhere}].push_back(nic);
  }
  return by_rank.begin()->second;
}

// nic
void deal_nics(const Layout& layout, const Demand& demand, Seats& seats) {
  if (layout.nics.empty()) return;
  std::map<std::vector<std::size_t>, std::vector<Seat*>> by_choice;
  for (Seat& seat : seats)
    by_choice[nearest_nics(layout, seat, seat.near_its_gpus(demand))].push_back(&seat);
  for (const auto& [nics, rivals] : by_choice) {
    for (std::size_t k = 0; k < rivals.size(); ++k)
      rivals[k]->nic = layout.nics[nics[k * nics.size() / rivals.size()]].name;
  }
}

}  // namespace

CpuSet Seat::near_its_gpus(const Demand& demand) const {
  CpuSet near;
  for (std::int64_t gpu = first_gpu; gpu < end_gpu; ++gpu) near |= demand.gpus[gpu];
  return near;
}

void check_task_count(std::int64_t tasks) {
  if (tasks < 1 || tasks > most_bound_tasks)
    fail("expected from 1 to ", most_bound_tasks, " tasks on a host, found ", tasks);
}

// order, dealt
Seats deal_gpus(std::int64_t tasks, std::int64_t gpus) {
  check_task_count(tasks);
  Seats seats(tasks);
  for (std::int64_t task = 0; task < tasks && gpus > 0; ++task)
    std::tie(seats[task].first_gpu, seats[task].end_gpu) = deal(gpus, tasks, task);
  return seats;
}

Seats plan_seats(const Layout& layout, const Demand& demand) {
  Seats seats = deal_gpus(demand.tasks, std::ssize(demand.gpus));
  Cores cores = cores_within(layout, demand.cpus);
  if (demand.counts_threads) cores = divide_cores(cores, std::ssize(threads_of(cores)));
  check(demand, cores);
  // own, whole
  if (demand.tasks > std::ssize(cores)) cores = divide_cores(cores, demand.tasks);

  if (demand.tasks == 1 && !demand.cores_per_task) {
    seats.front().cores = std::move(cores);
  } else if (!demand.gpus.empty()) {
    seat_near_gpus(layout, demand, cores, seats);
  } else {
    auto seat = seats.begin();
    for (Cores& run : runs_within_domains(cores, demand.tasks, demand.cores_per_task))
      (seat++)->cores = std::move(run);
  }
  deal_nics(layout, demand, seats);
  return seats;
}

Cores order_by_gpus(const Layout& layout, const CpuSet& cpus, const std::vector<CpuSet>& gpus) {
  Cores cores = cores_within(layout, cpus);
  if (gpus.size() < 2 || gpus.size() > cores.size()) return cores;
  Seats seats = plan_seats(layout, {std::ssize(gpus), std::nullopt, cpus, gpus});
  CpuSet idle = cpus;
  std::vector<std::size_t> sizes;
  for (const Seat& seat : seats) {
    idle &= ~set_of(threads_of(seat.cores));
    sizes.push_back(seat.cores.size());
  }
  // Cores that are near no GPU go, in runs, to the seats that have the fewest.
  const Cores spare = cores_within(layout, idle);
  for (std::size_t left = spare.size(); left > 0; --left) ++*std::ranges::min_element(sizes);
  cores.clear();
  auto next = spare.begin();
  for (std::size_t gpu = 0; gpu < seats.size(); ++gpu) {
    Cores& own = seats[gpu].cores;
    while (own.size() < sizes[gpu]) own.push_back(*next++);
    cores.insert(cores.end(), own.begin(), own.end());
  }
  return cores;
}

}  // namespace roster
