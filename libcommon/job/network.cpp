#include "job/network.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>

#include <array>
#include <climits>

#include "hostlist/name.hpp"

namespace roster {
namespace {

// The bytes of an address; none if it is no address.
std::string bytes_of(std::string_view address) {
  const bool ipv6 = address.find(':') != std::string_view::npos;
  std::string bytes(ipv6 ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  return inet_pton(ipv6 ? AF_INET6 : AF_INET, std::string(address).c_str(), bytes.data()) == 1
             ? bytes
             : "";
}

bool in_network(std::string_view address, std::string_view network) {
  const auto [base_text, length] = cut(network, '/');
  const std::string base = bytes_of(base_text);
  if (base.empty()) fail("expected a network such as 10.1.0.0/16, found ", excerpt(network));
  const std::int64_t bits = parse_integer(length, 0, std::ssize(base) * CHAR_BIT);
  const std::string own = bytes_of(address);
  if (own.size() != base.size()) return false;
  for (std::int64_t bit = 0; bit < bits; ++bit) {
    if (((own[bit / CHAR_BIT] ^ base[bit / CHAR_BIT]) & (0x80 >> bit % CHAR_BIT)) != 0)
      return false;
  }
  return true;
}

bool fits(const Interface& interface, std::string_view choice) {
  if (choice.find('/') != std::string_view::npos) return in_network(interface.address, choice);
  return fnmatch(std::string(choice).c_str(), interface.name.c_str(), 0) == 0;
}

// IPv4 comes first, and last an address that other hosts can use only with a zone.
int preference(const std::string& address) {
  if (address.find(':') == std::string::npos) return 2;
  return in_network(address, "fe80::/10") ? 0 : 1;
}

Interface pick(const std::vector<Interface>& interfaces, std::string_view choices) {
  for (const std::string_view choice : split(choices, ",")) {
    const Interface* best = nullptr;
    for (const Interface& each : interfaces) {
      if (fits(each, choice) &&
          (best == nullptr || preference(each.address) > preference(best->address)))
        best = &each;
    }
    if (best != nullptr) return *best;
  }
  List known;
  for (const auto& [name, address] : interfaces) known.push_back(cat(name, ' ', address));
  fail(excerpt(choices),
       " fits no interface of this host, which has: ", printable(join(known, ", "), 400));
}

}  // namespace

std::optional<Interface> chosen_interface(Job& job) {
  const char* choices = job.parameters().text("interface");
  if (choices == nullptr) return std::nullopt;
  job.notes().cite("the parameter interface");
  return within("parameter interface", [&] { return pick(job.world().interfaces(), choices); });
}

NameTemplate::NameTemplate(Job& job) {
  const char* given = job.parameters().text("name_template");
  if (given == nullptr) return;
  constexpr std::string_view field = "{name}";
  const std::string_view text = trim(given);
  const std::size_t at = text.find(field);
  within("parameter name_template", [&] {
    if (at == std::string_view::npos) fail("expected text with {name}, found ", excerpt(text));
    before_ = text.substr(0, at);
    after_ = text.substr(at + field.size());
    check_name(cat(before_, 'n', after_));
  });
}

std::string NameTemplate::operator()(std::string_view name) const {
  if (!changes_names() || is_address(name) || name == "localhost") return std::string(name);
  // The fast network's name differs in the first label, unless the template has a domain too.
  const std::string_view label = first_label(name);
  const bool has_domain = after_.find('.') != std::string::npos;
  return cat(before_, label, after_, has_domain ? "" : name.substr(label.size()));
}

}  // namespace roster
