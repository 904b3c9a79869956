#include "job/rendezvous.hpp"

#include <zlib.h>

#include "job/task.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Below Linux's ephemeral ports.
constexpr std::int64_t lowest_port = 10000;
constexpr std::int64_t port_count = 32768 - lowest_port;
constexpr std::int64_t port_without_job = 29500;
// Shares no factor with port_count, and steps over the neighbouring jobs' ports under LSF.
constexpr std::int64_t part_stride = 1009;

// What the user chose in the job's script holds on the hosts that it did not reach, too.
Text chosen(Job& job, const char* name) {
  const char* value = job.environment()[name];
  if (value == nullptr) value = job.setup().around_allocation().environment[name];
  if (value == nullptr || trim(value).empty()) return std::nullopt;
  job.notes().cite(name);
  return std::string(trim(value));
}

std::int64_t job_port(Job& job) {
  if (const Count told = job.number(ROSTER_FACT_MAIN_PORT)) return *told;
  const Text& id = job.text(ROSTER_FACT_JOB_ID);
  if (!id) {
    job.notes().cite("the default");
    return port_without_job;
  }
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(id->data()), id->size());
  const std::int64_t index = job.number(ROSTER_FACT_ARRAY_INDEX).value_or(0);
  job.notes().cite("the job's id");
  return lowest_port + (static_cast<std::int64_t>(sum) + index) % port_count;
}

Text address_without_scheduler(Job& job) {
  const Task task = task_of(job);
  const bool several_hosts = (task.size && task.local_size && task.size > task.local_size) ||
                             (task.local_rank && task.rank != task.local_rank) ||
                             task.host_index > 0;
  if (several_hosts) return std::nullopt;
  if (task.rank && task.size != 1 && !(task.size && task.local_size))
    job.warn("assuming that every task runs on this host; if not, set MASTER_ADDR");
  job.notes().cite("there is no scheduler");
  return "localhost";
}

const Text& told_by_launcher(Job& job) {
  return job.told_of_task(ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST)).text;
}

Text job_address(Job& job) {
  if (const Text& told = told_by_launcher(job)) return told;
  const Allocation& allocation = job.allocation();
  if (!allocation.is_cut()) {
    if (const Text& told = job.text(ROSTER_FACT_MAIN_HOST)) return allocation.spelling(*told);
  }
  if (job.has_trait(ROSTER_TRAIT_NO_SCHEDULER)) return address_without_scheduler(job);
  if (allocation.nodes().empty()) return std::nullopt;
  job.notes().cite("the first node");
  return std::string(allocation.nodes().name(0));
}

// An address that is no node's name may be another interface of this one, so it passes.
Text check_rank_zero(Job& job, const std::string& address, bool users_own) {
  if (job.task_number(ROSTER_FACT_RANK) != 0 || told_by_launcher(job)) return std::nullopt;
  const Allocation& allocation = job.allocation();
  const Position here = allocation.here();
  const Position expected = HostMatcher().find(allocation.nodes().names(), address);
  if (!expected || expected == here) return std::nullopt;
  // A host that is not found among names may still be one of them; a user's choice stands then.
  if (!here && users_own) return std::nullopt;
  return cat("rank 0 runs on ",
             here ? allocation.nodes().name(*here) : "a host outside the job's nodes",
             ", but the other ranks will look for it on ", address,
             "; set MASTER_ADDR to rank 0's host, or launch it there");
}

}  // namespace

Text misplaced_rank_zero(Job& job) {
  return job.notes().quietly([&] {
    const Text own = chosen(job, "MASTER_ADDR");
    const Text address = own ? own : job_address(job);
    return address ? check_rank_zero(job, *address, own.has_value()) : std::nullopt;
  });
}

Text main_address(Job& job) {
  if (const Text fault = misplaced_rank_zero(job)) job.warn(*fault);
  const Text own = chosen(job, "MASTER_ADDR");
  return own ? own : job_address(job);
}

std::int64_t port_of_part(std::int64_t port, Part part) {
  const std::int64_t offset = (part.index % port_count + 1) * part_stride;
  return lowest_port + (port + port_count - lowest_port + offset) % port_count;
}

std::int64_t main_port(Job& job) {
  if (const Text own = chosen(job, "MASTER_PORT"))
    return within("MASTER_PORT", [&] { return parse_integer(*own, 1, UINT16_MAX); });
  if (const Count told = job.task_number(ROSTER_FACT_MAIN_PORT)) return *told;
  const auto part = job.notes().quietly([&] { return job.allocation().part(); });
  return part ? port_of_part(job_port(job), *part) : job_port(job);
}

}  // namespace roster
