// Values that may be unknown.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace roster {

using Count = std::optional<std::int64_t>;
using Text = std::optional<std::string>;
using List = std::vector<std::string>;
using Warnings = List;

// The smaller of those that are known.
inline Count least(Count a, Count b) { return a && b ? std::min(a, b) : std::max(a, b); }

inline Text text_or_nothing(const char* text) { return text != nullptr ? Text(text) : Text(); }

}  // namespace roster
