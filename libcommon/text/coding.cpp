#include "text/coding.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

constexpr auto base64_values = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::size_t digit = 0; digit < base64_digits.size(); ++digit)
    values[base64_digits[digit]] = static_cast<std::int8_t>(digit);
  return values;
}();

}  // namespace

bool is_plain_in_shell(char c) {
  return is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z') ||
         std::string_view("_./:=,+@%-").find(c) != std::string_view::npos;
}

std::string shell_quoted(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, is_plain_in_shell)) return std::string(word);
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return text + '\'';
}

std::string percent_encoded(std::string_view bytes, bool (*keeps)(char)) {
  std::string text;
  for (const char c : bytes) {
    if (keeps(c) && c != '%') {
      text += c;
    } else {
      append_number(text += '%', static_cast<unsigned char>(c), 2, 16);
    }
  }
  return text;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (digits.size() != 2 ||
          std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        fail("expected two hexadecimal digits after %, found ", excerpt(text.substr(i)));
      i += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

std::optional<std::uint64_t> take_varint(std::string_view& bytes, int most_bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 7 * most_bytes && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::string base64_encoded(std::string_view bytes) {
  std::string text;
  std::uint32_t bits = 0;
  int held = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
    for (held += 8; held >= 6; held -= 6) text += base64_digits[bits >> (held - 6) & 63];
  }
  if (held > 0) text += base64_digits[bits << (6 - held) & 63];
  return text;
}

std::string base64_decoded(std::string_view text) {
  std::string bytes;
  std::uint32_t bits = 0;
  int held = 0;
  for (const unsigned char digit : text) {
    if (base64_values[digit] < 0) fail("it has a character that is no base64 digit");
    bits = bits << 6 | base64_values[digit];
    held += 6;
    if (held >= 8) bytes += static_cast<char>(bits >> (held -= 8));
  }
  return bytes;
}

}  // namespace roster
