// `roster work`, which `roster each` starts once for each line that is to run at the same time.
#pragma once

#include "inherit/record.hpp"

namespace roster::command {

struct WorkOrder {
  std::string work;   // the run's directory for that
  std::string token;  // of this launch
  std::int64_t retries = 0;
  std::int64_t timeout_milliseconds = 0;  // none if 0
  bool label = false;
  Text output;
  // Under --parts, the workers are no tasks, and so no record has their options.
  std::optional<TaskOptions> parts;
  std::string outer_part;
  auto fields() {
    return std::tie(work, token, retries, timeout_milliseconds, label, output, parts, outer_part);
  }
};

// A worker's result for a line that has ended by itself. It follows the line's output.
struct LineResult {
  std::size_t index = 0;  // among the file's commands
  std::string fate;
  std::string host;
  std::int64_t milliseconds = 0;
  bool is_retried = false;
  auto fields() { return std::tie(index, fate, host, milliseconds, is_retried); }
};

// Runs lines until none is left. The first word is a WorkOrder.
int run_worker(const List& words);

}  // namespace roster::command
