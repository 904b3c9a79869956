#include "rankmap/sequence.hpp"

#include <algorithm>

namespace roster {

Sequence::Sequence(std::span<const std::int64_t> values) {
  for (const std::int64_t value : values) push(value);
}

void Sequence::push_run(std::int64_t first, std::int64_t step, std::int64_t count) {
  if (count <= 1) {
    if (count == 1) push(first);
    return;
  }
  runs_.push_back({size_, first, step});
  last_ = first + (count - 1) * step;
  size_ += count;
}

std::int64_t Sequence::operator[](std::int64_t index) const {
  const Run& run = *(std::partition_point(runs_.begin(), runs_.end(),
                                          [&](const Run& r) { return r.start <= index; }) -
                     1);
  return run.first + (index - run.start) * run.step;
}

std::optional<std::int64_t> Sequence::find(std::int64_t value) const {
  for (std::size_t r = 0; r < runs_.size(); ++r) {
    const Run& run = runs_[r];
    const std::int64_t distance = value - run.first;
    if (distance == 0) return run.start;
    if (run.step == 0 || (distance < 0) != (run.step < 0)) continue;
    if (distance % run.step == 0 && distance / run.step < length(r))
      return run.start + distance / run.step;
  }
  return std::nullopt;
}

std::vector<std::int64_t> Sequence::values() const {
  std::vector<std::int64_t> all(size_);
  Cursor cursor(*this);
  for (std::int64_t& value : all) value = cursor.next();
  return all;
}

bool Sequence::is_distinct() const {
  std::int64_t least = INT64_MAX;
  std::int64_t most = INT64_MIN;
  bool apart = true;
  for (std::size_t r = 0; r < runs_.size(); ++r) {
    if (runs_[r].step == 0 && length(r) > 1) return false;
    const std::int64_t last = runs_[r].first + (length(r) - 1) * runs_[r].step;
    const auto [low, high] = std::minmax(runs_[r].first, last);
    apart &= low > most || high < least;
    least = std::min(least, low);
    most = std::max(most, high);
  }
  if (apart) return true;

  if ((most - least) / 256 > size_) {
    std::vector<std::int64_t> sorted = values();
    std::sort(sorted.begin(), sorted.end());
    return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end();
  }
  std::vector<bool> seen(most - least + 1);
  Cursor cursor(*this);
  for (std::int64_t left = size_; left > 0; --left) {
    auto bit = seen[cursor.next() - least];
    if (bit) return false;
    bit = true;
  }
  return true;
}

Sequence repeated(std::int64_t value, std::int64_t count) {
  Sequence sequence;
  sequence.push_run(value, 0, count);
  return sequence;
}

}  // namespace roster
