// A count for each node, kept in runs as Slurm writes it: "3,1(x2)".
#pragma once

#include <algorithm>
#include <vector>

#include "adapter/host.hpp"

namespace roster::plugin::slurm {

class Counts {
 public:
  void add(std::int64_t count, std::size_t nodes = 1) {
    runs_.push_back({size() + nodes, count});
    total_ += count * static_cast<std::int64_t>(nodes);
  }

  bool empty() const { return runs_.empty(); }
  std::size_t size() const { return empty() ? 0 : runs_.back().end; }
  std::int64_t total() const { return total_; }
  std::int64_t operator[](std::size_t node) const {
    return std::partition_point(runs_.begin(), runs_.end(),
                                [&](const Run& run) { return run.end <= node; })
        ->count;
  }

 private:
  struct Run {
    std::size_t end;
    std::int64_t count;
  };
  std::vector<Run> runs_;
  std::int64_t total_ = 0;
};

Counts parse_counts(const Setting& setting);

// Refuses anything but one count for each of `nodes`.
Counts read_counts(const Setting& setting, std::size_t nodes);

}  // namespace roster::plugin::slurm
