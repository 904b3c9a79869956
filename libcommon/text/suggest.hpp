#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roster {

// "; did you mean 'NEAREST'?" for a mistyped word, or nothing if `known` is empty.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

}  // namespace roster
