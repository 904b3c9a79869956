#include "hostlist/sets.hpp"

#include "hostlist/index.hpp"

namespace roster {
namespace {

HostList filter(const HostList& hosts, const HostList& others, bool keep_shared) {
  const NameIndex index(others);
  HostList kept;
  for (const std::string_view name : hosts) {
    if (index.find(others, name).has_value() == keep_shared) kept.push_trusted(name);
  }
  return kept;
}

}  // namespace

HostList unite(const HostList& a, const HostList& b) {
  HostList both = a;
  NameIndex index(both);
  for (const std::string_view name : b) {
    if (index.insert(both, name, both.size()) == both.size()) both.push_trusted(name);
  }
  return both;
}

HostList intersect(const HostList& a, const HostList& b) { return filter(a, b, true); }
HostList subtract(const HostList& a, const HostList& b) { return filter(a, b, false); }

}  // namespace roster
