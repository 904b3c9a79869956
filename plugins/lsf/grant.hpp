// What an LSF job was granted besides its slots.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::lsf {

void read_grant(const Host& host);
// Of a job whose nodes have been added.
void read_gpus(const Host& host, std::int64_t nodes);

Outcome ask_bjobs(const Host& host);

}  // namespace roster::plugin::lsf
