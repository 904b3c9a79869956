// The part of a plan that says how its tasks are looked after.
#pragma once

#include "launch/plan.hpp"

namespace roster {

// `launcher` is what the launcher's plugin wrote.
void plan_supervision(Job& job, const RunRequest& request, const Reading& launcher,
                      LaunchPlan& plan);

std::int64_t seconds_of(Job& job, const char* parameter, std::int64_t least = 0);

}  // namespace roster
