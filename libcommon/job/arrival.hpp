// The first step of a process that `roster run` or `roster shell` had a launcher start.
#pragma once

#include "job/inheritance.hpp"

namespace roster {

// Takes the launch out of the record, puts in this task's row of the map, and signs each section
// with what this process sees. Its children then know the record for theirs.
void take_own_row(Job& job, Inheritance& inheritance);

}  // namespace roster
