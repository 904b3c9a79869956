// From the scheduler's nodes to those that this process sees: this host, its part and its step.
#pragma once

#include "job/job.hpp"

namespace roster {

// The inherited part, and then the one that the parameter `part` takes of it. Empty for none.
std::string parts_in_force(Job& job);

// Whether the process is in a step of the scheduler's that was started after the record's launch.
bool is_in_later_step(Job& job);

// Whether the scheduler's facts are those of the record.
bool job_is_recorded(Job& job);

Allocation reshape(Job& job);

// The part's share of this host, with a warning if that is nothing.
Share share_of_this_host(Job& job);

}  // namespace roster
