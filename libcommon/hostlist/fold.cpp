#include <algorithm>

#include "hostlist/expression.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Slurm refuses a longer range, and old releases a bracket with more ranges.
constexpr std::size_t most_in_range = 65536;
constexpr std::size_t most_in_bracket = 65535;
// Slurm reads numbers into 64 bits.
constexpr std::size_t most_digits = 18;

// A name as a prefix and the number at its end, which may be missing.
struct Numbered {
  std::string_view prefix;
  std::string_view digits;
  std::uint64_t value = 0;
};

Numbered split_number(std::string_view name) {
  std::size_t start = name.size();
  std::uint64_t value = 0;
  for (std::uint64_t scale = 1; start > 0 && is_digit(name[start - 1]); scale *= 10) {
    value += scale * (name[--start] - '0');
  }
  if (name.size() - start > most_digits) return {name, {}};
  return {name.substr(0, start), name.substr(start), value};
}

// Whether counting on from `last`, in a range padded to `width`, spells `next`.
bool continues(const Numbered& last, const Numbered& next, std::size_t width) {
  return next.value == last.value + 1 &&
         (next.digits.size() == width || (next.digits.size() > width && next.digits[0] != '0'));
}

class Folder {
 public:
  explicit Folder(const HostList& hosts) : hosts_(hosts) {
    // No item is longer than its names, bar the brackets of two names with no prefix.
    out_.reserve(hosts.lines().size() + hosts.size());
  }

  std::string run() && {
    load();
    while (index_ < hosts_.size()) {
      if (index_ > 0) out_ += ',';
      write_item();
    }
    return std::move(out_);
  }

 private:
  void load() { next_ = index_ < hosts_.size() ? split_number(hosts_[index_]) : Numbered{}; }

  Numbered take() {
    const Numbered taken = next_;
    ++index_;
    load();
    return taken;
  }

  bool next_shares(std::string_view prefix) const {
    return !next_.digits.empty() && next_.prefix == prefix;
  }

  void write_item() {
    const std::string_view name = hosts_[index_];
    const Numbered first = take();
    if (first.digits.empty() || !next_shares(first.prefix)) {
      out_ += name;
      return;
    }
    out_ += first.prefix;
    out_ += '[';
    write_range(first);
    for (std::size_t ranges = 1; ranges < most_in_bracket && next_shares(first.prefix); ++ranges) {
      out_ += ',';
      write_range(take());
    }
    out_ += ']';
  }

  void write_range(const Numbered& first) {
    Numbered last = first;
    std::size_t count = 1;
    for (; count < most_in_range && continues(last, next_, first.digits.size()) &&
           next_shares(first.prefix);
         ++count) {
      last = take();
    }
    out_ += first.digits;
    if (count > 1) (out_ += '-') += last.digits;
  }

  const HostList& hosts_;
  std::size_t index_ = 0;
  Numbered next_;
  std::string out_;
};

}  // namespace

std::string fold(const HostList& hosts) { return Folder(hosts).run(); }

}  // namespace roster
