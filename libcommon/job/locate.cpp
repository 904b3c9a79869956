#include "job/locate.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// An IPv6 address has many spellings, and may end in a zone.
std::string usual_spelling(std::string_view address) {
  std::string bare(cut(address, '%').first);
  in6_addr binary{};
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (inet_pton(AF_INET6, bare.c_str(), &binary) != 1) return bare;
  return inet_ntop(AF_INET6, &binary, text.data(), text.size());
}

Position locate_by_address(const NameSet& nodes, const ThisHost& self) {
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

// Where several names share its first label, as the pods run.worker-0.lab and run.worker-1.lab do.
Position locate_among_alike(const NameSet& nodes, std::string_view hostname) {
  if (hostname.find('.') == std::string_view::npos) return std::nullopt;
  Position found;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (!same_host(nodes[node], hostname)) continue;
    if (found) return std::nullopt;
    found = node;
  }
  return found;
}

}  // namespace

Position locate(const NameSet& nodes, const ThisHost& self) {
  if (const Position exact = nodes.find(self.hostname)) return exact;
  // A machine's own domain is often another than the one in which the scheduler knows it.
  if (const Position named = find_by_label(nodes.list(), self.hostname)) return named;
  if (const Position longer = locate_among_alike(nodes, self.hostname)) return longer;
  if (const Position addressed = locate_by_address(nodes, self)) return addressed;
  return nodes.find("localhost");
}

}  // namespace roster
