// The GPUs of each node, and those that this process can see.
#pragma once

#include <utility>

#include "job/job.hpp"

namespace roster {

struct Gpus {
  Count count;
  // What narrows them to this part's share: a variable's name and its value.
  std::optional<std::pair<std::string, std::string>> narrowed;
};

// From the vendors' variables, else the scheduler's word, else the machine's own count.
Gpus find_gpus(Job& job);

// How many the job, or its part, has on each node.
class NodeGpus {
 public:
  explicit NodeGpus(Job& job);
  // For this host's own node, this may look at the machine.
  Count operator[](std::size_t node) const;
  // By the scheduler's word, before any part takes its share.
  Count granted(std::size_t node) const;

 private:
  Job& job_;
  const Allocation& allocation_;
  Count told_here_;
  const Column& told_;
};

}  // namespace roster
