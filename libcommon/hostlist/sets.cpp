#include "hostlist/sets.hpp"

#include <algorithm>

#include "hostlist/index.hpp"

namespace roster {
namespace {

// Whether each of `hosts` is among `others`. Only the shorter list gets a table.
std::vector<bool> found_among(const HostList& hosts, const HostList& others) {
  std::vector<bool> found(hosts.size());
  if (others.size() <= hosts.size()) {
    const NameIndex index(others);
    for (std::size_t i = 0; i < hosts.size(); ++i)
      found[i] = index.find(others, hosts[i]).has_value();
    return found;
  }
  const NameIndex index(hosts);
  for (const std::string_view name : others) {
    if (const Position first = index.find(hosts, name)) found[*first] = true;
  }
  for (std::size_t i = 0; i < hosts.size(); ++i) found[i] = found[*index.find(hosts, hosts[i])];
  return found;
}

HostList filter(const HostList& hosts, const HostList& others, bool keep_shared) {
  const std::vector<bool> shared = found_among(hosts, others);
  HostList kept;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (shared[i] == keep_shared) kept.push_trusted(hosts[i]);
  }
  return kept;
}

}  // namespace

HostList unite(HostList a, const HostList& b) {
  std::vector<bool> known = found_among(b, a);
  if (!ascends(b)) {
    NameIndex seen;
    for (std::uint32_t i = 0; i < b.size(); ++i)
      known[i] = known[i] || seen.insert(b, b[i], i) != i;
  }
  if (std::ssize(a) + std::count(known.begin(), known.end(), false) > max_nodes)
    refuse_too_many_hosts();
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (!known[i]) a.push_trusted(b[i]);
  }
  return a;
}

HostList intersect(const HostList& a, const HostList& b) { return filter(a, b, true); }
HostList subtract(const HostList& a, const HostList& b) { return filter(a, b, false); }

HostList append(HostList a, const HostList& b) {
  for (const std::string_view name : b) a.push_trusted(name);
  return a;
}

}  // namespace roster
