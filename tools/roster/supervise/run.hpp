// `roster run`, and what `each` and `check` share with it.
#pragma once

#include "commands/session.hpp"
#include "launch/request.hpp"

namespace roster::command {

// For a launch whose events this process will read.
RunRequest request_for(const std::vector<ContextOptions>& programs);

}  // namespace roster::command
