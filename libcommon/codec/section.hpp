// A section of a packed map: texts for zlib, then range-coded numbers and sequences.
#pragma once

#include <optional>
#include <span>

#include "codec/range_coder.hpp"
#include "rankmap/sequence.hpp"

namespace roster {

// What the coder has learnt of one kind of sequence.
struct RunModel {
  NumberModel jump;
  NumberModel length;
  BitModel backwards;
  BitModel new_step;
};

class SectionWriter {
 public:
  void number(std::int64_t value) { numbers_.code(coder_, value); }
  void text(std::string_view text);
  // The reader must know how many there are.
  void sequence(std::span<const std::int64_t> values, RunModel& model);
  void sequence(const Sequence& values);

  // Nothing if the section would take more than `most` bytes; that is found out early.
  std::optional<std::string> finish(std::size_t most = SIZE_MAX) &&;

 private:
  void signed_number(std::int64_t value);

  std::string texts_;
  RangeEncoder coder_;
  NumberModel numbers_;
};

// Refuses whatever is outside the bounds that it is given.
class SectionReader {
 public:
  explicit SectionReader(std::string_view bytes);

  std::int64_t number(std::int64_t least, std::int64_t most);
  // Valid for as long as the reader is.
  std::string_view text();
  Sequence sequence(std::int64_t count, std::int64_t least, std::int64_t most, RunModel& model);
  Sequence sequence(std::int64_t count, std::int64_t least, std::int64_t most);

  // The bytes after the section.
  std::string_view finish() const;

 private:
  std::int64_t signed_number();

  std::string texts_;
  std::size_t texts_read_ = 0;
  RangeDecoder coder_;
  NumberModel numbers_;
};

// No value of a sequence is further from 0.
inline constexpr std::int64_t max_coded = (std::int64_t{1} << 61) - 1;

}  // namespace roster
