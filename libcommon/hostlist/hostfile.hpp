// Host files and --host lists, in the forms that MPI launchers have taught people.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "text/source.hpp"

namespace roster {

// One mention of a host, or several identical ones in a row.
struct Mention {
  std::string_view name;
  std::int64_t slots = 1;
  bool counted = false;  // false for one bare name, which states no count
  std::optional<std::int64_t> max_slots;
  bool is_rank = false;  // a line of a rank file; those come in the order of their ranks
};

// K, for the name "+nK": the job's K-th node, from 0.
std::optional<std::int64_t> relative_node(std::string_view name);

using MentionVisitor = std::function<void(const Mention&)>;

// Refuses a file that names no host.
void read_host_file(Source& source, std::string_view path, const MentionVisitor& visit);

// "a:2,b,n[1-4]:8"
void read_host_option(std::string_view list, const MentionVisitor& visit);

}  // namespace roster
