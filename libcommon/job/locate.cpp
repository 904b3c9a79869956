#include "job/locate.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <algorithm>
#include <array>
#include <memory>

#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

std::string spell(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, address, text.data(), text.size());
  return text.data();
}

// An IPv6 address has many spellings, and may end in a zone.
std::string usual_spelling(std::string_view address) {
  const std::string bare(cut(address, '%').first);
  in6_addr binary{};
  return inet_pton(AF_INET6, bare.c_str(), &binary) == 1 ? spell(AF_INET6, &binary) : bare;
}

Position locate_by_address(const NameSet& nodes, const Identity& self) {
  const bool any_ipv6 = nodes.list().lines().find(':') != std::string_view::npos;
  std::optional<std::vector<std::string>> own;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    const std::string_view name = nodes[node];
    if (!(any_ipv6 || is_digit(name.front())) || !is_address(name)) continue;
    if (!own) own = self.addresses();
    if (std::find(own->begin(), own->end(), usual_spelling(name)) != own->end()) return node;
  }
  return std::nullopt;
}

}  // namespace

Position locate(const NameSet& nodes, const Identity& self) {
  if (const Position named = HostMatcher().find(nodes, self.hostname)) return named;
  if (const Position addressed = locate_by_address(nodes, self)) return addressed;
  return nodes.find("localhost");
}

std::vector<std::string> interface_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<std::string> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr) continue;
    if (address->sa_family == AF_INET) {
      addresses.push_back(spell(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr));
    } else if (address->sa_family == AF_INET6) {
      addresses.push_back(
          spell(AF_INET6, &reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr));
    }
  }
  return addresses;
}

void shorten_names(Allocation& allocation) {
  NameSet all = allocation.nodes.names();
  if (allocation.launch_node) all.intern(*allocation.launch_node);
  NameSet labels;
  std::vector<std::uint32_t> uses(all.size());
  for (const std::string_view name : all.list()) ++uses[labels.intern(lowered(first_label(name)))];
  const auto shortened = [&](std::string_view name) {
    const Position label = labels.find(lowered(first_label(name)));
    return label && uses[*label] > 1 ? name : first_label(name);
  };

  NodeTable nodes;
  for (std::uint32_t node = 0; node < allocation.nodes.size(); ++node) {
    nodes.add_like(allocation.nodes, node, shortened(all[node]));
  }
  nodes.turns = std::move(allocation.nodes.turns);
  allocation.nodes = std::move(nodes);
  for (Text* name : {&allocation.launch_node, &allocation.main_host}) {
    if (*name) *name = std::string(shortened(**name));
  }
}

}  // namespace roster
