// Integers kept as arithmetic runs, so that a regular column costs the same at any length.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace roster {

// Values and their differences must fit 63 bits.
class Sequence {
 public:
  struct Run {
    std::int64_t start;  // the index of its first value
    std::int64_t first;
    std::int64_t step;
  };

  Sequence() = default;
  explicit Sequence(std::span<const std::int64_t> values);

  void push(std::int64_t value) {
    if (!runs_.empty() && size_ - runs_.back().start == 1) {
      runs_.back().step = value - last_;
    } else if (runs_.empty() || value - last_ != runs_.back().step) {
      runs_.push_back({size_, value, 0});
    }
    last_ = value;
    ++size_;
  }
  void push_run(std::int64_t first, std::int64_t step, std::int64_t count);

  std::int64_t size() const { return size_; }
  std::int64_t operator[](std::int64_t index) const;
  // The first index of `value`.
  std::optional<std::int64_t> find(std::int64_t value) const;
  std::vector<std::int64_t> values() const;
  // Whether no value stands twice. Quick where the values only rise or only fall.
  bool is_distinct() const;

  const std::vector<Run>& runs() const { return runs_; }
  std::int64_t length(std::size_t run) const {
    return (run + 1 < runs_.size() ? runs_[run + 1].start : size_) - runs_[run].start;
  }

  // Reads the values in order.
  class Cursor {
   public:
    explicit Cursor(const Sequence& sequence) : sequence_(&sequence) {}
    std::int64_t next() {
      const auto& runs = sequence_->runs_;
      if (run_ + 1 < runs.size() && runs[run_ + 1].start == index_) ++run_;
      return runs[run_].first + (index_++ - runs[run_].start) * runs[run_].step;
    }

   private:
    const Sequence* sequence_;
    std::size_t run_ = 0;
    std::int64_t index_ = 0;
  };

 private:
  std::vector<Run> runs_;
  std::int64_t size_ = 0;
  std::int64_t last_ = 0;
};

// `count` times the same value.
Sequence repeated(std::int64_t value, std::int64_t count);

}  // namespace roster
