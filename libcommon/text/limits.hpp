// The sizes past which roster refuses its input.
#pragma once

#include <cstddef>
#include <cstdint>

namespace roster {

inline constexpr std::int64_t max_nodes = std::int64_t{1} << 24;
inline constexpr std::int64_t max_ranks = (std::int64_t{1} << 31) - 1;
inline constexpr std::size_t max_name_bytes = 255;
inline constexpr std::uint64_t max_file_bytes = std::uint64_t{4} << 30;
inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
// Linux refuses to start a program that has a longer argument or NAME=value (MAX_ARG_STRLEN).
inline constexpr std::size_t max_argument_bytes = 131071;

}  // namespace roster
