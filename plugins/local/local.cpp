// This machine alone, when no scheduler is present.
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

Outcome read_allocation(const Host& host) {
  // A launcher may have bound this process to its own share of the machine already.
  host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_NO_SCHEDULER | ROSTER_TRAIT_CORES_AT_LEAST);
  if (host.is_glance()) return done();
  const std::int64_t cores = host.core_count();
  host.add_node("localhost", cores);
  host.set_text(ROSTER_FACT_THIS_NODE, "localhost");
  host.set(ROSTER_FACT_CORES_HERE, cores);
  warn_of_unlimited_pod(host);
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "local", 0)};

}  // namespace
}  // namespace roster::plugin

ROSTER_PLUGIN("local", roster::plugin::readers)
