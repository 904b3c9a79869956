// Ranges with a step, as ClusterShell writes them: "n[0-6/2]".
#pragma once

#include <string>
#include <string_view>

namespace roster {

// The expression with each such range written out, as "n[0,2,4,6]". Any other / stays.
std::string without_steps(std::string_view expression);

}  // namespace roster
