#include "world/carried.hpp"

#include <zlib.h>

#include <charconv>

namespace roster {
namespace {

constexpr std::int64_t best_deflation = 1032;

}  // namespace

std::string pack_carried(std::string_view capture) {
  uLongf size = compressBound(capture.size());
  std::vector<Bytef> bytes(size);
  if (compress(bytes.data(), &size, reinterpret_cast<const Bytef*>(capture.data()),
               capture.size()) != Z_OK)
    throw std::bad_alloc();
  bytes.resize(size);
  std::string value = cat(capture.size(), ':');
  for (const Bytef byte : bytes) append_number(value, byte, 2, 16);
  return value;
}

Capture unpack_carried(std::string_view value) {
  const auto [stated, digits] = cut(value, ':');
  std::vector<Bytef> bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&digits[2 * i], &digits[2 * i] + 2, bytes[i], 16);
  uLongf size = std::clamp<std::int64_t>(to_integer(stated).value_or(0), 0,
                                         std::ssize(bytes) * best_deflation);
  std::string text(size, '\0');
  const int result =
      uncompress(reinterpret_cast<Bytef*>(text.data()), &size, bytes.data(), bytes.size());
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK) fail(carried_variable, " is not as `roster run` set it; unset it");
  return read_capture(*open_memory(text), carried_variable);
}

}  // namespace roster
