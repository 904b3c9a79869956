// Set operations that keep the order and the repeats of their first list.
#pragma once

#include "hostlist/hostlist.hpp"

namespace roster {

// `a`, then once each the hosts of `b` that it lacks.
HostList unite(HostList a, const HostList& b);
HostList intersect(const HostList& a, const HostList& b);
HostList subtract(const HostList& a, const HostList& b);
HostList append(HostList a, const HostList& b);

}  // namespace roster
