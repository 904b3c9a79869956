// Slurm's host-list notation, such as "n[01-04,7],login", in both directions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hostlist/hostlist.hpp"

namespace roster {

// Checks the whole expression, without expanding it.
std::int64_t count_hosts(std::string_view expression);

void expand_into(HostList& hosts, std::string_view expression);
HostList expand(std::string_view expression);

// Keeps order and repeats, and writes only what every Slurm release reads back.
std::string fold(const HostList& hosts);

}  // namespace roster
