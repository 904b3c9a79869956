// What only OpenPBS's server knows of a job.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::pbs {

Outcome ask_qstat(const Host& host);

}  // namespace roster::plugin::pbs
