// The address and port that every task of a job arrives at without talking to another.
#pragma once

#include "job/job.hpp"

namespace roster {

// Unknown where several hosts take part and nothing lists them.
Text main_address(Job& job);
std::int64_t main_port(Job& job);

// MASTER_ADDR, unless roster set it.
// The platform's own rendezvous variables are then about the whole job, and not about this process.
bool is_part_on_platform(Job& job);
Text users_main_address(Job& job);
bool is_loopback(std::string_view address);
// For a launch on several hosts whose main address is a loopback one.
std::string loopback_warning(const std::string& address);

// What is wrong, if this is rank 0 and the others will look for it on another node.
Text misplaced_rank_zero(Job& job);

// A warning, if this host is the main address under a name that is not its own.
Text name_that_may_not_resolve(Job& job);

// The port of a part of the job that has `port`.
std::int64_t port_of_part(std::int64_t port, const Span& span, std::int64_t job_nodes);

}  // namespace roster
