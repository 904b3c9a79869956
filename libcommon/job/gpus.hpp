// The GPUs that this process can see.
#pragma once

#include <functional>
#include <utility>

#include "job/model.hpp"

namespace roster {

struct Gpus {
  Count count;
  // What narrows them to this part's share: a variable's name and its value.
  std::optional<std::pair<std::string, std::string>> narrowed;
};

// From the vendors' variables, else the scheduler's word, else the machine's own count.
Gpus find_gpus(const Allocation& allocation,
               const std::function<const char*(const char*)>& variable,
               const std::function<std::int64_t()>& count_on_machine);

}  // namespace roster
