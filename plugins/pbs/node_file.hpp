// Where a PBS job's node file is.
#pragma once

#include "adapter/host.hpp"

namespace roster::plugin::pbs {

bool is_torque(const Host& host);

// The script is task 1. OpenPBS writes the others' numbers as eight hexadecimal digits.
bool started_as_task(const Host& host);

// For a task that PBS_NODEFILE does not serve: where its job's own file would be, or "" if nowhere.
// Nothing if that variable is to be believed.
std::optional<std::string> own_node_file(const Host& host, const Setting& id, const Setting& file);

}  // namespace roster::plugin::pbs
