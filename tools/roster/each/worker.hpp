// `roster work`, which `roster each` starts once for each line that is to run at the same time.
#pragma once

#include "../api.hpp"

namespace roster::command {

struct WorkOrder {
  std::string run;    // its directory
  std::string token;  // of this launch
  std::int64_t retries = 0;
  double timeout = 0;  // none if 0
  double grace = 0;
  bool label = false;
  std::string output;
  std::int64_t parts = 0;  // if the workers are no tasks, but each has a part of the job
  std::string part;

  List words() const;
  static WorkOrder parse(const List& words);
};

// Runs lines until none is left.
[[noreturn]] void work(const WorkOrder& order);

}  // namespace roster::command
