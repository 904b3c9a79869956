// Many expressions as one list. The expression "-" stands for the lines of standard input.
#pragma once

#include <span>

#include "hostlist/hostlist.hpp"

namespace roster {

using Expressions = std::span<const std::string_view>;

std::int64_t count_all(Expressions expressions);
HostList concatenate(Expressions expressions);

}  // namespace roster
