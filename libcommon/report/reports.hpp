// What the job is, and how roster came to that, for a person to read.
#pragma once

#include "job/job.hpp"

namespace roster {

// One short screen: `roster show`.
std::string summary_of(Job& job);

// Facts, readers, plugins and parameters: `roster info`. These work in a broken job.
std::string info_as_text(Job& job);
std::string info_as_json(Job& job);

// A line for each reader that has been tried, if the parameter `verbose` is set.
std::string trace_of(Job& job);

}  // namespace roster
