// Which tasks `roster run` is to start on which node.
#pragma once

#include "job/job.hpp"

namespace roster {

class TaskLayout {
 public:
  // `per` is "slot", "node", "gpu", or how many tasks there are in all.
  TaskLayout(Job& job, std::string_view per);
  // One task, on this node.
  TaskLayout(Job& job, std::uint32_t node);

  // As plugins get it; it points into this.
  roster_launch table() const;
  std::int64_t total() const;
  bool is_all_here() const { return names_.size() == 1 && here_ == 0; }
  bool shares_node() const { return (flags_ & ROSTER_LAUNCH_SHARES_NODE) != 0; }
  // Rank 0's, among the job's nodes.
  std::uint32_t first_node() const { return first_node_; }

 private:
  using Counts = std::vector<std::int64_t>;

  void lay_out(Job& job, const Counts& tasks, bool in_turns);

  std::uint32_t flags_ = 0;
  List names_;
  std::vector<const char*> name_pointers_;
  Counts tasks_;
  Counts cores_;
  Counts gpus_;
  Counts job_gpus_;
  Counts turn_nodes_;
  Counts turn_tasks_;
  std::int64_t here_ = -1;
  std::uint32_t first_node_ = 0;
};

}  // namespace roster
