// Flux's documents: the resource set R (RFC 20), the jobspec (RFC 25) and the task map (RFC 34).
#pragma once

#include <vector>

#include "hostlist/hostlist.hpp"
#include "text/values.hpp"

namespace roster::plugin::flux {

struct Resources {
  struct Broker {
    // Sets of ids, such as "0-3,8".
    std::string cores;
    std::string gpus;
  };

  // Both are in the order of the brokers' ranks. Several brokers can share a host.
  HostList hosts;
  std::vector<Broker> brokers;
  Count end_time;
  std::string needed;  // the document without what roster does not read
};

Resources parse_resources(std::string_view text);

// A member is empty where the job has none.
struct Jobspec {
  std::string name;
  std::string queue;
  std::string directory;
  std::string needed;  // the document without the job's command and environment
};

Jobspec parse_jobspec(std::string_view text);

// Of one task, by its rank.
struct Place {
  std::int64_t node;
  std::int64_t tasks_there;
  std::int64_t node_of_rank_zero;
};

Place find_in_task_map(std::string_view text, std::int64_t rank);

}  // namespace roster::plugin::flux
