// Words and numbers in ASCII text. Nothing here depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "text/limits.hpp"

namespace roster {

inline constexpr std::string_view blanks = " \t\r\n\f\v";
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Takes the next blank-separated word off the front of `text`; empty at the end.
constexpr std::string_view take_word(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  std::size_t length = 0;
  while (length < text.size() && !is_blank(text[length])) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

bool all_digits(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string lowered(std::string_view text);
// With `value` in the place of the first `field`.
std::string replaced(std::string text, std::string_view field, std::string_view value);
// With blanks after it, up to `width`.
std::string padded(std::string_view text, std::size_t width);

// The text before and after the first `separator`; with none, all of it and nothing.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

// The trimmed pieces between any of `separators`, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

template <typename Texts>
std::string join(const Texts& texts, std::string_view separator) {
  std::string out;
  std::string_view before;
  for (const auto& text : texts) {
    out.append(before).append(text);
    before = separator;
  }
  return out;
}

std::optional<std::int64_t> to_integer(std::string_view text);

// A whole number within bounds, or an Error that states them.
std::int64_t parse_integer(std::string_view text, std::int64_t least,
                           std::int64_t most = max_ranks);

// Appends `value` with zeros in front up to `width` digits.
void append_number(std::string& out, std::uint64_t value, std::size_t width = 0, int base = 10);

}  // namespace roster
