// What a Grid Engine job has beside its slots: GPUs, memory and time.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::sge {

void read_grant(const Host& host, bool in_task);
Outcome ask_for_end(const Host& host);

}  // namespace roster::plugin::sge
