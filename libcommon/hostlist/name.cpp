#include "hostlist/name.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {

void refuse_name(std::string_view name) {
  if (name.size() > max_name_bytes) {
    fail("the host name ", excerpt(name), " is longer than the limit of ", max_name_bytes,
         " bytes");
  }
  fail("expected a host name (letters, digits and . _ - : %, not starting with -), found ",
       excerpt(name));
}

bool is_address(std::string_view name) {
  if (name.find(':') != std::string_view::npos) return true;
  return std::all_of(name.begin(), name.end(), [](char c) { return is_digit(c) || c == '.'; }) &&
         name.find('.') != std::string_view::npos;
}

std::string_view first_label(std::string_view name) {
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot == 0 || is_address(name)) return name;
  return name.substr(0, dot);
}

bool same_host(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  const bool is_start = a.size() == b.size() || (b[a.size()] == '.' && !is_address(b));
  return is_start && equal_ignoring_case(a, b.substr(0, a.size()));
}

void check_no_count(std::string_view name) {
  if (name.find(':') == std::string_view::npos) return;
  in6_addr ignored{};
  if (inet_pton(AF_INET6, std::string(cut(name, '%').first).c_str(), &ignored) != 1)
    fail(excerpt(name), " has a colon but is no IPv6 address; a count cannot stand there");
}

std::string cray_node_name(std::int64_t number) {
  std::string name = "nid";
  append_number(name, number, 5);
  return name;
}

}  // namespace roster
