#include "text/error.hpp"

namespace roster {

std::string printable(std::string_view input, std::size_t most) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  for (const char c : input) {
    if (out.size() >= most) return out + "...";
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte < 0x7f) {
      out += c;
    } else {
      out += {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
    }
  }
  return out;
}

std::string excerpt(std::string_view input) { return cat('\'', printable(input, 48), '\''); }

}  // namespace roster
