// What a plugin's file tells before any of its code runs.
#pragma once

#include <string>

namespace roster {

// Returns the variables of its ROSTER_WAKES_ON note; empty if it has none. Refuses a file that
// would hang dlopen, or that is cut short and would end the host with SIGBUS.
std::string inspect_plugin(const std::string& path);

}  // namespace roster
