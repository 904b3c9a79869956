// Which of the script's environment variables reach the tasks, and by which way.
#pragma once

#include "job/job.hpp"

namespace roster {

// The changes to the launcher's environment: nothing of an earlier launch is left in it.
Changes changes_for_launcher(Job& job, bool is_all_here);

// The names that a launcher is to pass on, once those changes are made.
List names_to_pass_on(Job& job, const Changes& changes);

// The names that an earlier job's task may have left in the job's own environment.
List names_of_a_task();

// The variables that describe this host, and so hold on no other.
TextMap variables_of_this_host(Job& job);

// Exported functions and the like, which no launcher takes by name.
TextMap oddly_named_variables(Job& job);

}  // namespace roster
