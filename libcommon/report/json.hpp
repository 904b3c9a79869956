// JSON values for output that is written piece by piece, since it can be too large to build.
#pragma once

#include <string>
#include <string_view>

#include "text/values.hpp"

namespace roster {

// Bytes that are no UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
std::string json_value(const Text& text);
std::string json_value(Count number);

}  // namespace roster
