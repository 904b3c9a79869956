#include "text/error.hpp"

#include <bit>

namespace roster {
namespace {

// The bytes of the first character; 0 if that is a control character, or no valid UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return first >= ' ' && first < 0x7f ? 1 : 0;
  const std::size_t length = std::countl_one(first);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool is_shortest = code >= (length == 2 ? 0x80U : length == 3 ? 0x800U : 0x10000U);
  const bool is_character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  // Besides the C1 controls, those that break a line, turn its direction or do not show.
  const bool is_control = code < 0xa0 || (code >= 0x2028 && code <= 0x202e) ||
                          (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
  return is_shortest && is_character && !is_control ? length : 0;
}

}  // namespace

std::string printable(std::string_view input, std::size_t most) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  while (!input.empty()) {
    if (out.size() >= most) return out + "...";
    const std::size_t length = printable_length(input);
    const auto byte = static_cast<unsigned char>(input.front());
    out += length > 0 ? std::string(input.substr(0, length))
                      : std::string{'\\', 'x', hex[byte >> 4], hex[byte & 15]};
    input.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string excerpt(std::string_view input) { return cat('\'', printable(input, 48), '\''); }

}  // namespace roster
