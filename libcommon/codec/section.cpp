#include "codec/section.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "text/coding.hpp"
#include "text/limits.hpp"

namespace roster {
namespace {

// A new step must hold this long, which it will not by chance among random holes.
constexpr std::size_t run_worth_a_step = 16;
constexpr std::size_t text_worth_deflating = 48;
constexpr std::uint64_t best_deflate_ratio = 1032;

std::uint64_t take_length(std::string_view& bytes) {
  const auto length = take_varint(bytes, 5);
  if (!length) refuse_damage("a length is cut off");
  return *length;
}

// Nothing unless it takes at most `most` bytes. zlib stops as soon as they are full.
std::optional<std::string> deflated(std::string_view text, std::size_t most) {
  if (text.size() < text_worth_deflating) return std::nullopt;
  std::string packed(most, '\0');
  uLongf size = most;
  const int result = compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                               reinterpret_cast<const Bytef*>(text.data()), text.size(), 6);
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK) return std::nullopt;
  packed.resize(size);
  return packed;
}

// Takes the texts off the front of a section.
std::string take_texts(std::string_view& bytes) {
  const std::uint64_t size = take_length(bytes);
  const std::uint64_t stored = take_length(bytes);
  if (stored > bytes.size() || stored > size || size > max_file_bytes ||
      size > stored * best_deflate_ratio) {
    refuse_damage("its texts have a bad length");
  }
  const std::string_view packed = bytes.substr(0, stored);
  bytes.remove_prefix(stored);
  if (stored == size) return std::string(packed);
  std::string text(size, '\0');
  uLongf got = size;
  const int result = uncompress(reinterpret_cast<Bytef*>(text.data()), &got,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK || got != size) refuse_damage("its texts do not inflate");
  return text;
}

// How many values from `first` on, up to `most`, lie `step` apart.
std::size_t run_length(std::span<const std::int64_t> values, std::size_t first, std::int64_t step,
                       std::size_t most = SIZE_MAX) {
  std::size_t length = 1;
  while (length < most && first + length < values.size() &&
         values[first + length] - values[first + length - 1] == step) {
    ++length;
  }
  return length;
}

}  // namespace

void SectionWriter::signed_number(std::int64_t value) {
  number(value < 0 ? -2 * value - 1 : 2 * value);
}

void SectionWriter::text(std::string_view text) {
  number(std::ssize(text));
  texts_ += text;
}

void SectionWriter::sequence(std::span<const std::int64_t> values, RunModel& model) {
  if (values.empty()) return;
  const auto [least, most] = std::ranges::minmax(values);
  signed_number(least);
  number(most - least);
  const std::int64_t modulus = most - least + 1;
  std::int64_t previous = least;
  std::int64_t step = 1;
  for (std::size_t i = 0; modulus > 1 && i < values.size();) {
    // Going round the shorter way makes the jumps of a shuffle as even as its values.
    const std::int64_t ahead = values[i] - previous + (values[i] < previous ? modulus : 0);
    const bool backwards = ahead > modulus / 2;
    if (model.jump.code(coder_, backwards ? modulus - ahead : ahead) != 0)
      coder_.bit(model.backwards, backwards);

    const std::int64_t next_step = i + 1 < values.size() ? values[i + 1] - values[i] : step;
    const bool changes =
        next_step != step && run_length(values, i, next_step, run_worth_a_step) == run_worth_a_step;
    if (coder_.bit(model.new_step, changes)) signed_number(step = next_step);
    const std::size_t length = run_length(values, i, step);
    model.length.code(coder_, length - 1);
    i += length;
    previous = values[i - 1];
  }
}

void SectionWriter::sequence(const Sequence& values) {
  RunModel model;
  const bool constant = values.runs().size() == 1 && values.runs()[0].step == 0;
  sequence(constant ? std::vector{values[0]} : values.values(), model);
}

std::optional<std::string> SectionWriter::finish(std::size_t most) && {
  const std::string numbers = std::move(coder_).finish();
  const auto packed =
      texts_.empty() ? std::nullopt : deflated(texts_, std::min(most, texts_.size() - 1));
  const std::string& stored = packed ? *packed : texts_;
  std::string bytes;
  append_varint(bytes, texts_.size());
  append_varint(bytes, stored.size());
  if (bytes.size() + stored.size() + numbers.size() > most) return std::nullopt;
  return bytes.append(stored).append(numbers);
}

// The members are initialised in order, so the coder starts where the texts end.
SectionReader::SectionReader(std::string_view bytes) : texts_(take_texts(bytes)), coder_(bytes) {}

std::int64_t SectionReader::number(std::int64_t least, std::int64_t most) {
  const auto value = static_cast<std::int64_t>(numbers_.code(coder_, 0));
  if (value < least || value > most) refuse_damage("a number is out of range");
  return value;
}

std::int64_t SectionReader::signed_number() {
  const std::int64_t folded = number(0, 2 * max_coded);
  return folded % 2 == 0 ? folded / 2 : -(folded + 1) / 2;
}

std::string_view SectionReader::text() {
  const std::string_view rest = std::string_view(texts_).substr(texts_read_);
  const std::string_view text = rest.substr(0, number(0, std::ssize(rest)));
  texts_read_ += text.size();
  return text;
}

Sequence SectionReader::sequence(std::int64_t count, std::int64_t least, std::int64_t most,
                                 RunModel& model) {
  if (count == 0) return {};
  const std::int64_t base = signed_number();
  if (base < least || base > most) refuse_damage("a value is out of range");
  const std::int64_t modulus = number(0, most - base) + 1;
  if (modulus == 1) return repeated(base, count);

  Sequence values;
  std::int64_t offset = 0;
  for (std::int64_t step = 1; values.size() < count;) {
    const auto jump = static_cast<std::int64_t>(model.jump.code(coder_, 0));
    if (jump >= modulus) refuse_damage("a jump is out of range");
    offset += jump != 0 && coder_.bit(model.backwards, false) ? modulus - jump : jump;
    offset -= offset >= modulus ? modulus : 0;

    if (coder_.bit(model.new_step, false)) step = signed_number();
    const auto further = static_cast<std::int64_t>(model.length.code(coder_, 0));
    std::int64_t reach = 0;
    if (further >= count - values.size() || __builtin_mul_overflow(further, step, &reach) ||
        reach < -offset || reach >= modulus - offset) {
      refuse_damage("a run is out of range");
    }
    values.push_run(base + offset, step, further + 1);
    offset += reach;
  }
  return values;
}

Sequence SectionReader::sequence(std::int64_t count, std::int64_t least, std::int64_t most) {
  RunModel model;
  return sequence(count, least, most, model);
}

std::string_view SectionReader::finish() const {
  if (texts_read_ != texts_.size()) refuse_damage("it has texts left over");
  return coder_.rest();
}

}  // namespace roster
