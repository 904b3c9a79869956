// A capture in a variable, by which a job reaches its tasks on hosts that know nothing of it.
#pragma once

#include "world/capture.hpp"

namespace roster {

inline constexpr const char* carried_variable = "ROSTER_JOB";

// The value is the capture's size, a colon, and the capture deflated, in hexadecimal.
std::string pack_carried(std::string_view capture);
Capture unpack_carried(std::string_view value);

}  // namespace roster
