#include "model.hpp"

#include <array>

namespace roster::command {
namespace {

using Value = std::variant<Text, Count>;

Count unless_zero(std::int64_t count) { return count > 0 ? Count(count) : std::nullopt; }

constexpr std::array<ModelKey, 16> keys{{
    {"scheduler", [](Job& job) -> Value { return Text(job.allocation().scheduler); }},
    {"job_id", [](Job& job) -> Value { return job.allocation().job_id; }},
    {"num_nodes",
     [](Job& job) -> Value { return unless_zero(std::ssize(job.allocation().nodes)); }},
    {"num_slots",
     [](Job& job) -> Value { return unless_zero(job.allocation().nodes.total_slots()); }},
    {"launch_node", [](Job& job) -> Value { return job.allocation().launch_node; }},
    {"hostname", [](Job& job) -> Value { return Text(job.hostname()); }},
    {"node_rank", [](Job& job) -> Value { return Count(job.allocation().node_rank); }},
    {"cores", [](Job& job) -> Value { return job.allocation().cores_here(); }},
    {"task_cores", [](Job& job) -> Value { return job.allocation().task_cores_here(); }},
    {"launcher", [](Job& job) -> Value { return job.task().launcher; }},
    {"rank", [](Job& job) -> Value { return job.task().rank; }},
    {"size", [](Job& job) -> Value { return job.task().size; }},
    {"local_rank", [](Job& job) -> Value { return job.task().local_rank; }},
    {"local_size", [](Job& job) -> Value { return job.task().local_size; }},
    {"main_address", [](Job& job) -> Value { return job.rendezvous().address; }},
    {"main_port", [](Job& job) -> Value { return Count(job.rendezvous().port); }},
}};

}  // namespace

std::span<const ModelKey> model_keys() { return keys; }

}  // namespace roster::command
