// The variables through which torchrun, env:// programs and Lightning learn of the job.
#pragma once

#include <span>

#include "job/counts.hpp"
#include "text/writer.hpp"

namespace roster {

// A value that the user set is kept, and is in the result but not in ROSTER_EXPORTED.
std::vector<Variable> handoff_variables(Job& job, std::optional<CountRule> count);

// Puts what is started next into this process's part, if it is in one.
void describe_part(Exports& exports, Job& job);

// Those in which the user's value wins, and which a capture must therefore hold.
std::span<const char* const> user_variables();

// As `eval` takes them.
void write_shell_lines(Writer& out, const std::vector<Variable>& variables);
void write_json_object(Writer& out, const std::vector<Variable>& variables);

}  // namespace roster
