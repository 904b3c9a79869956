#include "seats/cores.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace roster {
namespace {

std::size_t holder_of(std::uint32_t cpu, const auto& list, const auto& cpus_of) {
  const auto holds = [&](const auto& item) { return std::invoke(cpus_of, item)[cpu]; };
  return std::ranges::find_if(list, holds) - list.begin();
}

// What it is worth to cut before each core.
std::vector<std::int32_t> worth_of_cuts(const Cores& cores) {
  constexpr std::int32_t more_than_all_domains = 2 * most_bound_cpus;
  std::vector<std::int32_t> worth(cores.size() + 1);
  for (std::size_t at = 1; at < cores.size(); ++at) {
    const auto ends = [&](Level level) { return cores[at].*level != cores[at - 1].*level ? 1 : 0; };
    worth[at] =
        ends(&Core::cache) * more_than_all_domains + ends(&Core::domain) + ends(&Core::package);
  }
  return worth;
}

struct Pieces {
  std::int64_t count;
  std::int64_t length;
};

// Lays two kinds of pieces in a row, for the most worth, and then as evenly mixed as can be.
// True stands for the first kind.
std::vector<bool> best_order(Pieces first, Pieces second, const std::vector<std::int32_t>& worth) {
  std::vector<std::int32_t> table((first.count + 1) * (second.count + 1));
  // The most that is still to be had once so many of each kind are laid.
  const auto ahead = [&](std::int64_t i, std::int64_t j) {
    return i > first.count || j > second.count ? -1 : table[i * (second.count + 1) + j];
  };
  for (std::int64_t i = first.count; i >= 0; --i) {
    for (std::int64_t j = second.count; j >= 0; --j) {
      table[i * (second.count + 1) + j] = worth[i * first.length + j * second.length] +
                                          std::max({ahead(i + 1, j), ahead(i, j + 1), 0});
    }
  }
  std::vector<bool> order;
  for (std::int64_t i = 0, j = 0; i < first.count || j < second.count;) {
    const std::int32_t gain = ahead(i + 1, j) - ahead(i, j + 1);
    order.push_back(gain > 0 || (gain == 0 && i * second.count <= j * first.count));
    ++(order.back() ? i : j);
  }
  return order;
}

// Round by round, each core takes another task while it has a thread for it.
std::vector<std::int64_t> tasks_on_each(const Cores& cores, std::int64_t tasks) {
  std::vector<std::int64_t> counts(cores.size());
  std::vector<std::size_t> open;
  while (tasks > 0) {
    for (const bool must_have_thread : {true, false}) {
      for (std::size_t core = 0; core < cores.size(); ++core) {
        if (!must_have_thread || counts[core] < std::ssize(cores[core].threads))
          open.push_back(core);
      }
      if (!open.empty()) break;
    }
    const std::int64_t taken = std::min(tasks, std::ssize(open));
    for (std::int64_t k = 0; k < taken; ++k) ++counts[open[k * std::ssize(open) / taken]];
    tasks -= taken;
    open.clear();
  }
  return counts;
}

}  // namespace

Cores cores_within(const Layout& layout, const CpuSet& cpus) {
  Cores cores;
  for (Ids threads : layout.cores) {
    std::erase_if(threads, [&](std::uint32_t cpu) { return cpu >= cpus.size() || !cpus[cpu]; });
    if (threads.empty()) continue;
    const std::uint32_t cpu = threads.front();
    cores.push_back({std::move(threads), holder_of(cpu, layout.caches, std::identity()),
                     holder_of(cpu, layout.domains, &Layout::Domain::cpus),
                     holder_of(cpu, layout.packages, std::identity())});
  }
  return cores;
}

Ids threads_of(const Cores& cores) {
  Ids threads;
  for (const Core& core : cores)
    threads.insert(threads.end(), core.threads.begin(), core.threads.end());
  std::ranges::sort(threads);
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  return threads;
}

std::vector<Cores> split_by(const Cores& cores, Level level) {
  std::vector<Cores> rows;
  std::map<std::size_t, std::size_t> row_of;
  for (const Core& core : cores) {
    if (row_of.try_emplace(core.*level, rows.size()).second) rows.emplace_back();
    rows[row_of[core.*level]].push_back(core);
  }
  return rows;
}

std::vector<Cores> cut_into_runs(const Cores& cores, std::int64_t tasks, Count size) {
  if (tasks == 0) return {};
  const std::int64_t length = size.value_or(std::ssize(cores) / tasks);
  const std::int64_t left = std::ssize(cores) - length * tasks;
  // What is left over lies idle between the runs, or makes some of them longer.
  const Pieces first = size ? Pieces{tasks, length} : Pieces{left, length + 1};
  const Pieces second = size ? Pieces{left, 1} : Pieces{tasks - left, length};
  std::vector<Cores> runs;
  auto next = cores.begin();
  for (const bool is_first : best_order(first, second, worth_of_cuts(cores))) {
    const auto start = std::exchange(next, next + (is_first ? first : second).length);
    if (is_first || !size) runs.emplace_back(start, next);
  }
  return runs;
}

Cores divide_cores(const Cores& cores, std::int64_t tasks) {
  const std::vector<std::int64_t> counts = tasks_on_each(cores, tasks);
  Cores pieces;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    const Ids& threads = cores[core].threads;
    for (std::int64_t k = 0; k < counts[core]; ++k) {
      const auto [first, end] = deal(std::ssize(threads), counts[core], k);
      pieces.emplace_back(cores[core])
          .threads.assign(threads.begin() + first, threads.begin() + end);
    }
  }
  return pieces;
}

std::int64_t cores_for_cpus(std::int64_t cpus_per_task, std::int64_t tasks, const Cores& cores) {
  if (cpus_per_task * tasks <= std::ssize(cores)) return cpus_per_task;
  const std::int64_t threads = std::ssize(threads_of(cores));
  return (cpus_per_task * std::ssize(cores) + threads - 1) / threads;
}

}  // namespace roster
