#include "handoff/capture_job.hpp"

#include "handoff/variables.hpp"

namespace roster {

std::string capture_job(Job& job) {
  job.selector();
  const auto attempt = [&](const auto& read) {
    try {
      read();
      return true;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      job.warnings().push_back(cat("captured as it is: ", error.what()));
      return false;
    }
  };
  attempt([&] { job.world().cpus(); });
  const bool has_allocation = attempt([&] { job.allocation(); });
  const bool has_task = attempt([&] { job.task(); });
  if (has_allocation) attempt([&] { job.gpus(); });
  if (has_allocation && has_task && attempt([&] { job.rendezvous(); }) &&
      job.rendezvous().address) {
    attempt([&] { handoff_variables(job, std::nullopt); });
  }
  return job.capture();
}

}  // namespace roster
