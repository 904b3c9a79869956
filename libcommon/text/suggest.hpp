#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roster {

// "; did you mean 'NEAREST'?" for a mistyped word, or nothing if `known` is empty.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

// The index of `word`, in either case; else a UsageError that suggests the nearest.
std::size_t choose(std::string_view what, std::string_view word,
                   const std::vector<std::string_view>& known);

}  // namespace roster
