// Numbers as bytes, and bytes as text that survives a shell, a launcher or an environment variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace roster {

// Whether no shell gives the character a meaning inside a word.
bool is_plain_in_shell(char c);
// One word of shell code. A plain word stays as it is.
std::string shell_quoted(std::string_view word);

// Writes %XX for a percent sign, and for each byte that is not to be kept.
std::string percent_encoded(std::string_view bytes, bool (*keeps)(char));
std::string percent_decoded(std::string_view text);

// LEB128. Taking gives nothing if the number is cut off, or takes more than `most_bytes`.
void append_varint(std::string& out, std::uint64_t value);
std::optional<std::uint64_t> take_varint(std::string_view& bytes, int most_bytes = 10);

// The URL-safe alphabet of RFC 4648, with no padding.
std::string base64_encoded(std::string_view bytes);
std::string base64_decoded(std::string_view text);

}  // namespace roster
