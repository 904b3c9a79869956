// Runs a scheduler's client for its reply: with no shell, for a limited time, and leaving no
// process behind and the host's signal handling as it was.
#pragma once

#include "world/world.hpp"

namespace roster {

Text find_program(const std::string& name, const std::vector<std::string_view>& environment);

// `environment` has entries of the form NAME=value. Nothing if its PATH has no such program.
std::optional<Reply> run_client(const Question& question,
                                const std::vector<std::string_view>& environment);

}  // namespace roster
