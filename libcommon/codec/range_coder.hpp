// An adaptive binary range coder, in integers only so that every CPU writes the same bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "text/error.hpp"

namespace roster {

[[noreturn]] inline void refuse_damage(std::string_view what) {
  fail("the packed map is damaged: ", what);
}

// The chance that a bit is 0, in 65536ths. It moves fast at first and settles as bits are seen.
class BitModel {
 public:
  std::uint32_t split(std::uint32_t range) const {
    return static_cast<std::uint32_t>((std::uint64_t{range} * zero_) >> 16);
  }

  void learn(bool bit) {
    const std::int32_t target = bit ? margin : 65536 - margin;
    zero_ = static_cast<std::uint16_t>(zero_ + (((target - zero_) * rates[seen_]) >> 15));
    seen_ += seen_ < rates.size() - 1 ? 1 : 0;
  }

 private:
  static constexpr std::int32_t margin = 32;
  static constexpr auto rates = [] {
    std::array<std::int32_t, 255> table{};
    for (std::size_t seen = 0; seen < table.size(); ++seen)
      table[seen] = 32768 / static_cast<std::int32_t>(seen + 2);
    return table;
  }();

  std::uint16_t zero_ = 32768;
  std::uint16_t seen_ = 0;
};

inline constexpr std::uint32_t least_range = 1U << 24;

// The encoder and the decoder have the same calls, which take a value and return the one that
// was coded, so that each model below is written once. The decoder ignores the value.
class RangeEncoder {
 public:
  bool bit(BitModel& model, bool value) {
    const std::uint32_t split = model.split(range_);
    low_ += value ? split : 0;
    range_ = value ? range_ - split : split;
    model.learn(value);
    shift();
    return value;
  }

  // Up to 8 bits that are as likely 0 as 1.
  std::uint32_t even_bits(int count, std::uint32_t value) {
    range_ >>= count;
    low_ += std::uint64_t{range_} * value;
    shift();
    return value;
  }

  std::string finish() && {
    for (int i = 0; i < 4; ++i) emit();
    return std::move(bytes_);
  }

 private:
  void shift() {
    for (; range_ < least_range; range_ <<= 8) emit();
  }

  void emit() {
    if ((low_ >> 32) != 0) {
      for (std::size_t i = bytes_.size(); i-- > 0;) {
        bytes_[i] = static_cast<char>(static_cast<unsigned char>(bytes_[i]) + 1);
        if (bytes_[i] != 0) break;
      }
    }
    bytes_ += static_cast<char>(low_ >> 24);
    low_ = (low_ & 0xffffff) << 8;
  }

  std::string bytes_;
  std::uint64_t low_ = 0;
  std::uint32_t range_ = UINT32_MAX;
};

class RangeDecoder {
 public:
  explicit RangeDecoder(std::string_view bytes) : rest_(bytes) {
    for (int i = 0; i < 4; ++i) load();
  }

  bool bit(BitModel& model, bool /*value*/) {
    const std::uint32_t split = model.split(range_);
    const bool value = code_ >= split;
    code_ -= value ? split : 0;
    range_ = value ? range_ - split : split;
    model.learn(value);
    shift();
    return value;
  }

  std::uint32_t even_bits(int count, std::uint32_t /*value*/) {
    range_ >>= count;
    const std::uint32_t value = code_ / range_;
    if ((value >> count) != 0) refuse_damage("a number is out of range");
    code_ -= value * range_;
    shift();
    return value;
  }

  // The bytes after the last that the encoder wrote.
  std::string_view rest() const { return rest_; }

 private:
  void shift() {
    for (; range_ < least_range; range_ <<= 8) load();
  }

  void load() {
    if (rest_.empty()) refuse_damage("it ends too soon");
    code_ = code_ << 8 | static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
  std::uint32_t code_ = 0;
  std::uint32_t range_ = UINT32_MAX;
};

// Learns the distribution of numbers below 2^63: of their bit length, then of their leading bits.
class NumberModel {
 public:
  template <typename Coder>
  std::uint64_t code(Coder& coder, std::uint64_t value) {
    const int length = code_length(coder, std::bit_width(value));
    if (length <= 1) return length;
    int left = length - 1;
    // Short numbers are learnt whole, so that multiples of a rack's size come cheap.
    const bool is_short = length <= short_length;
    BitModel* tree = is_short ? &short_trees_[std::size_t{1} << left] : long_trees_[length].data();
    const int learnt = is_short ? left : long_bits;
    left -= learnt;
    std::uint64_t coded = code_tree(coder, tree, learnt, value >> left);
    while (left > 0) {
      const int count = std::min(left, 8);
      left -= count;
      coded = coded << count | coder.even_bits(count, (value >> left) & ((1U << count) - 1));
    }
    return coded;
  }

 private:
  static constexpr int short_length = 8;
  static constexpr int long_bits = 2;
  static constexpr int counted_lengths = 3;

  // Returns the low `count` bits of `value`, with a 1 before them.
  template <typename Coder>
  static std::uint64_t code_tree(Coder& coder, BitModel* tree, int count, std::uint64_t value) {
    std::uint64_t path = 1;
    while (count-- > 0)
      path = path << 1 | (coder.bit(tree[path], ((value >> count) & 1) != 0) ? 1 : 0);
    return path;
  }

  // The shortest lengths are counted off one by one, which takes fewer steps than the tree.
  template <typename Coder>
  int code_length(Coder& coder, int length) {
    for (int tried = 0; tried < counted_lengths; ++tried) {
      if (!coder.bit(longer_[tried], length > tried)) return tried;
    }
    const auto coded = static_cast<int>(code_tree(coder, lengths_.data(), 6, length) - 64);
    if (coded < counted_lengths) refuse_damage("a number has a bad length");
    return coded;
  }

  std::array<BitModel, counted_lengths> longer_;
  std::array<BitModel, 64> lengths_;
  std::array<BitModel, 1 << short_length> short_trees_;
  std::array<std::array<BitModel, 1 << long_bits>, 64> long_trees_;
};

}  // namespace roster
