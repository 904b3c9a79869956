// What `roster run` and the process above each task must both know.
#pragma once

#include "job/job.hpp"
#include "launch/request.hpp"

namespace roster {

TextMap launch_settings(Job& job, const RunRequest& request, const Reading& written,
                        std::int64_t size, const std::string& token);

std::int64_t seconds_of(Job& job, const char* parameter, std::int64_t least = 0);

}  // namespace roster
