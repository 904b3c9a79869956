// Splits a job into disjoint parts, so that several launches can share it.
#pragma once

#include "job/model.hpp"

namespace roster {

// "I/N", counting from 0.
Part parse_part(std::string_view text);

// Leaves only the part: whole nodes while there are enough, else some of one node's slots.
void keep_part(Allocation& allocation, Part part);

}  // namespace roster
