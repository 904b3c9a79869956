// A map of tasks in the form that plugins take.
#pragma once

#include "job/job.hpp"
#include "rankmap/map.hpp"

namespace roster {

class LaunchTable {
 public:
  // `blocks` place ranks on the nodes of the job or its part.
  LaunchTable(Job& job, const std::vector<Block>& blocks, const LaunchSection& launch);
  LaunchTable(const LaunchTable&) = delete;
  LaunchTable& operator=(const LaunchTable&) = delete;

  // It points into this.
  roster_launch table() const;
  bool is_all_here() const { return names_.size() == 1 && here_ == 0; }
  bool has(unsigned flag) const { return (flags_ & flag) != 0; }
  // Whether every node has one task for each of its slots.
  bool fills_slots() const { return fills_slots_; }

 private:
  using Counts = std::vector<std::int64_t>;

  void add_turns(const std::vector<Block>& blocks, const Counts& places);

  std::uint32_t flags_ = 0;
  bool fills_slots_ = true;
  List names_;
  std::vector<const char*> name_pointers_;
  Counts tasks_;
  Counts cores_;
  Counts gpus_;
  Counts job_gpus_;
  Counts turn_nodes_;
  Counts turn_tasks_;
  std::int64_t rounds_ = 1;
  std::int64_t here_ = -1;
};

}  // namespace roster
