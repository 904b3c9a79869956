// Copying and comparing a few bytes at a time, where a call to libc would cost more than the work.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace roster {

namespace detail {

// The first and the last `piece` bytes together cover any length up to twice that.
template <std::size_t piece>
void copy_ends(char* to, const char* from, std::size_t length) {
  std::memcpy(to, from, piece);
  std::memcpy(to + length - piece, from + length - piece, piece);
}

template <std::size_t piece>
bool equal_ends(const char* a, const char* b, std::size_t length) {
  return std::memcmp(a, b, piece) == 0 &&
         std::memcmp(a + length - piece, b + length - piece, piece) == 0;
}

}  // namespace detail

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

// Eight bytes in one register, the first lowest on any CPU.
inline std::uint64_t load_eight(const char* at) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  return std::endian::native == std::endian::big ? __builtin_bswap64(bytes) : bytes;
}

// The top bit of each byte that is no digit. After a byte that is not ASCII, more may be set.
inline std::uint64_t non_digits(std::uint64_t bytes) {
  bytes ^= '0' * each_byte;
  return ((bytes + 0x76 * each_byte) | bytes) & 0x80 * each_byte;
}

// Returns the end of the copy.
[[gnu::always_inline]] inline char* copy_short(char* to, std::string_view text) {
  const std::size_t length = text.size();
  if (length > 16) {
    std::memcpy(to, text.data(), length);
  } else if (length >= 8) {
    detail::copy_ends<8>(to, text.data(), length);
  } else if (length >= 4) {
    detail::copy_ends<4>(to, text.data(), length);
  } else if (length > 0) {
    to[0] = text[0];
    to[length / 2] = text[length / 2];
    to[length - 1] = text[length - 1];
  }
  return to + length;
}

[[gnu::always_inline]] inline bool equal_short(std::string_view a, std::string_view b) {
  const std::size_t length = a.size();
  if (length != b.size()) return false;
  if (length > 16) return a == b;
  if (length >= 8) return detail::equal_ends<8>(a.data(), b.data(), length);
  if (length >= 4) return detail::equal_ends<4>(a.data(), b.data(), length);
  return length == 0 || (a[0] == b[0] && a[length / 2] == b[length / 2] && a.back() == b.back());
}

}  // namespace roster
