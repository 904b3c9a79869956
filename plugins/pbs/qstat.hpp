// What only the server knows of a job.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::pbs {

// Each reports what the reply tells, and returns the part of it that a capture needs.
std::string read_openpbs_reply(const Host& host, std::string_view reply);
std::string read_torque_reply(const Host& host, std::string_view reply);

Outcome ask_qstat(const Host& host);

// A number with b, or w for words of 8 bytes, after any of k, m, g, t and p.
std::int64_t parse_size(std::string_view text);

// The server counts a job's runs from 1.
void report_runs(const Host& host, const std::string& runs, const std::string& source);

}  // namespace roster::plugin::pbs
