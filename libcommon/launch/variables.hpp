// The variables through which torchrun, env:// programs and Lightning learn of the job, and the
// record that goes with them.
#pragma once

#include <span>

#include "job/counts.hpp"
#include "text/writer.hpp"

namespace roster {

inline constexpr const char* device_variable = "ROSTER_DEVICE";
// In base64, and with the other sections, the record then still fits one variable.
inline constexpr std::size_t most_recorded_node_bytes = 48 << 10;

// The child's record starts as `earlier`, or else as what holds of this process's own.
Changes start_changes(Job& job, const Record* earlier);

// Puts the whole job into the record, with its part and the ranks of a launch.
JobSection& record_job(Job& job, std::vector<Block> blocks, Changes& changes);

// All those of `roster env`. A value that the user set is kept.
void add_task_variables(Job& job, std::optional<CountRule> count, Changes& changes);
// Only those that put the child into this process's part.
void add_part_variables(Job& job, Changes& changes);
// A task whose workers would all inherit the device gets none.
void set_device(Job& job, std::int64_t device, Changes& changes);
void add_gpu_list(Job& job, const GpuSection& list, Changes& changes);

// Those in which the user's value wins, and which a capture must therefore hold.
std::span<const char* const> user_variables();

// Where the nodes have no names, and rank 0 is to run on this one of the job's.
const char* advice_without_names(std::size_t first_node);

// As `eval` takes them.
void write_shell_lines(Writer& out, const std::vector<Variable>& variables);
void write_json_object(Writer& out, const std::vector<Variable>& variables);

}  // namespace roster
