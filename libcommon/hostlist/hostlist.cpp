#include "hostlist/hostlist.hpp"

#include <algorithm>

#include "hostlist/name.hpp"
#include "text/error.hpp"
#include "text/limits.hpp"

namespace roster {

void refuse_too_many_hosts() { fail("more hosts than the limit of ", max_nodes); }

void HostList::push(std::string_view name) {
  check_name(name);
  push_checked(name);
}

void HostList::reserve_more(std::size_t names, std::size_t bytes) {
  const std::size_t wanted = size() + names;
  if (wanted > max_nodes) refuse_too_many_hosts();
  if (wanted > starts_.capacity()) {
    starts_.reserve(std::clamp<std::size_t>(2 * size(), wanted, max_nodes));
  }
  if (used_ + bytes > bytes_.size()) {
    // The capacity doubles, but pages are touched only shortly before they are used.
    constexpr std::size_t most_ahead = std::size_t{32} << 10;
    bytes_.resize(used_ + bytes + std::min(used_, most_ahead));
  }
}

}  // namespace roster
