// The `flux run` lines that start a job's tasks, as a job inside it.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::flux {

Outcome start_tasks(const Host& host);
Outcome start_shell(const Host& host);

}  // namespace roster::plugin::flux
