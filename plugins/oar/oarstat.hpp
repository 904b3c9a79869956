// What only OAR's server knows of a job.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::oar {

Outcome ask_oarstat(const Host& host);

}  // namespace roster::plugin::oar
