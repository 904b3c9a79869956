// What a host name may hold, and its parts.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "text/limits.hpp"

namespace roster {

inline constexpr auto name_characters = [] {
  std::array<bool, 256> allowed{};
  for (const unsigned char c :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:%")) {
    allowed[c] = true;
  }
  return allowed;
}();

constexpr bool is_name_character(char c) { return name_characters[static_cast<unsigned char>(c)]; }

[[noreturn]] void refuse_name(std::string_view name);

// Refuses a name that would not be safe in a shell, an ssh command or a host file.
inline void check_name(std::string_view name) {
  bool allowed = !name.empty() && name.size() <= max_name_bytes && name.front() != '-';
  if (name.size() >= 8 && name.size() <= 16) {
    // The usual lengths: both ends at once, with no branch that depends on the length.
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      allowed &= is_name_character(name[i]);
      allowed &= is_name_character(name[name.size() - 8 + i]);
    }
  } else {
    for (const char c : name) allowed &= is_name_character(c);
  }
  if (!allowed) refuse_name(name);
}

// An IPv4 or IPv6 address, by its shape.
bool is_address(std::string_view name);

// The name up to its first dot; an address stays whole.
std::string_view first_label(std::string_view name);

// Whether two spellings name one host: in either case, and one of them with less of its domain.
bool same_host(std::string_view a, std::string_view b);

// Refuses a colon in a name that is no IPv6 address, as in "a:2", where it brings a count.
void check_no_count(std::string_view name);

// The host that a Cray system means by a bare node number.
std::string cray_node_name(std::int64_t number);

}  // namespace roster
