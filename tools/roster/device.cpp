#include "device.hpp"

#include <algorithm>

#include "process/system.hpp"

namespace roster::command {
namespace {

// The word may be a path, or shell code as after `sh -c`.
bool has_torchrun(const std::string& word) {
  const std::string code = ' ' + word + ' ';
  const auto is_among = [](char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
  };
  for (const std::string_view name :
       {"torchrun", "torch.distributed.run", "torch.distributed.launch"}) {
    for (std::size_t at = 0; (at = code.find(name, at + 1)) != std::string::npos;) {
      if (is_among(code[at - 1], " \t\n;&|(/") && is_among(code[at + name.size()], " \t\n"))
        return true;
    }
  }
  return false;
}

// A fact that cannot be read has been warned of, and counts as unknown.
bool has_several_gpus(roster_job* job) {
  const char* const* ids = nullptr;
  if (roster_job_get_list(job, "gpu_ids", &ids) != ROSTER_OK) return false;
  std::int64_t tasks = ROSTER_UNKNOWN;
  roster_job_get_number(job, "local_size", &tasks);
  return length_of_list(ids) > std::max<std::int64_t>(tasks, 1);
}

}  // namespace

// Any word counts, since torchrun often follows a wrapper such as env or apptainer.
void keep_device_from_workers(roster_job* job, const Words& command) {
  if (std::ranges::none_of(command, has_torchrun) || !has_several_gpus(job)) return;
  for (const char* name :
       {"ROSTER_DEVICE", "APPTAINERENV_ROSTER_DEVICE", "SINGULARITYENV_ROSTER_DEVICE"})
    set_variable(name, nullptr);
}

}  // namespace roster::command
