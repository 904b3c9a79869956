// Lists of ids such as "0-3,8": CPUs, GPUs, Flux ranks and Cray node numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace roster {

using Ids = std::vector<std::uint32_t>;

// Keeps order and repeats. Refuses more ids than there can be nodes.
Ids parse_ids(std::string_view text);
std::string format_ids(const Ids& ids);

}  // namespace roster
