#include "job/rendezvous.hpp"

#include <zlib.h>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Below Linux's ephemeral ports.
constexpr std::int64_t lowest_port = 10000;
constexpr std::int64_t port_count = 32768 - lowest_port;
constexpr std::int64_t port_without_job = 29500;
// Shares no factor with port_count, and steps over the neighbouring jobs' ports under LSF.
constexpr std::int64_t part_stride = 1009;

bool is_set(const char* value) { return value != nullptr && !trim(value).empty(); }

std::int64_t job_port(const Allocation& allocation) {
  std::int64_t port = allocation.main_port.value_or(port_without_job);
  if (!allocation.main_port && allocation.job_id) {
    const std::string& id = *allocation.job_id;
    const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(id.data()), id.size());
    port = lowest_port + (static_cast<std::int64_t>(sum) + allocation.array_index) % port_count;
  }
  if (!allocation.part) return port;
  const std::int64_t offset = (allocation.part->index % port_count + 1) * part_stride;
  return lowest_port + (port + port_count - lowest_port + offset) % port_count;
}

Text address_without_scheduler(const Task& task, Warnings& warnings) {
  const bool several_hosts = (task.size && task.local_size && task.size > task.local_size) ||
                             (task.local_rank && task.rank != task.local_rank) ||
                             task.node_rank > 0;
  if (several_hosts) return std::nullopt;
  if (task.rank && task.size != 1 && !(task.size && task.local_size)) {
    warnings.emplace_back("assuming that every task runs on this host; if not, set MASTER_ADDR");
  }
  return "localhost";
}

Text job_address(const Allocation& allocation, const Task& task, Warnings& warnings) {
  if (task.main_host) return task.main_host;
  if (allocation.main_host) return allocation.main_host;
  if (allocation.no_scheduler) return address_without_scheduler(task, warnings);
  if (allocation.nodes.empty()) return std::nullopt;
  return std::string(allocation.nodes.name(0));
}

// An address that is no node's name may be another interface of this one, so it passes.
Text check_rank_zero(const Allocation& allocation, const std::string& address, bool users_own) {
  const Position expected = HostMatcher().find(allocation.nodes.names(), address);
  if (!expected || expected == allocation.node_rank) return std::nullopt;
  // A host that is not found among names may still be one of them; a user's choice stands then.
  if (!allocation.node_rank && users_own) return std::nullopt;
  return cat("rank 0 runs on ",
             allocation.node_rank ? allocation.nodes.name(*allocation.node_rank)
                                  : "a host outside the job's nodes",
             ", but the other ranks will look for it on ", address,
             "; set MASTER_ADDR to rank 0's host, or launch it there");
}

}  // namespace

Rendezvous find_rendezvous(const Allocation& allocation, const Task& task, const char* address,
                           const char* port, Warnings& warnings) {
  Rendezvous found;
  found.address = is_set(address) ? Text(trim(address)) : job_address(allocation, task, warnings);
  found.port = is_set(port)
                   ? within("MASTER_PORT", [&] { return parse_integer(port, 1, UINT16_MAX); })
                   : task.main_port.value_or(job_port(allocation));
  if (task.rank == 0 && found.address && !task.main_host) {
    found.misplaced = check_rank_zero(allocation, *found.address, is_set(address));
    if (found.misplaced) warnings.push_back(*found.misplaced);
  }
  return found;
}

}  // namespace roster
