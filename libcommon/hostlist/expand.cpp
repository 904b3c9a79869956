#include <algorithm>
#include <array>
#include <charconv>

#include "hostlist/expression.hpp"
#include "hostlist/name.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Past this many hosts, the whole expression is counted before more memory is spent.
constexpr std::int64_t hosts_on_trust = std::int64_t{1} << 21;

struct Range {
  const char* first;  // the lower bound as written, which sets the padding
  std::uint32_t digits;
  std::uint32_t count;
};

struct Bracket {
  std::string_view before;
  std::size_t first_range;
  std::size_t end_range;
};

// One comma-separated item: text and brackets in turn, then `tail`.
struct Item {
  std::vector<Bracket> brackets;
  std::vector<Range> ranges;
  std::string_view tail;
  std::int64_t count = 0;
  std::size_t longest = 0;
};

constexpr bool is_separator(char c) { return c == ',' || is_blank(c); }

class Parser {
 public:
  explicit Parser(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool next(Item& item) {
    while (at_ != end_ && is_separator(*at_)) ++at_;
    if (at_ == end_) return false;
    start_ = at_;
    item.brackets.clear();
    item.ranges.clear();
    item.count = 1;
    item.longest = 0;
    if (*at_ == '-') refuse("a host name cannot start with -");
    for (;;) {
      const char* text = at_;
      while (at_ != end_ && is_name_character(*at_)) ++at_;
      item.tail = {text, at_};
      item.longest += item.tail.size();
      if (item.longest > max_name_bytes) refuse("a name is longer than the limit of 255 bytes");
      if (!take('[')) break;
      read_bracket(item);
    }
    if (at_ != end_ && !is_separator(*at_)) {
      refuse(cat("a host name is letters, digits and . _ - : %, but found ", excerpt({at_, 1})));
    }
    return true;
  }

 private:
  void read_bracket(Item& item) {
    const std::size_t first_range = item.ranges.size();
    std::uint64_t count = 0;
    std::size_t widest = 0;
    do {
      const char* first = at_;
      const std::uint64_t low = read_number();
      const auto digits = static_cast<std::size_t>(at_ - first);
      widest = std::max(widest, digits);
      std::uint64_t high = low;
      if (take('-')) {
        while (end_ - at_ > 1 && at_[0] == '0' && is_digit(at_[1])) ++at_;
        const char* last = at_;
        high = read_number();
        widest = std::max(widest, static_cast<std::size_t>(at_ - last));
        if (high < low) refuse("a range must not descend");
      }
      if (high - low >= max_nodes - count) refuse_count();
      count += high - low + 1;
      item.ranges.push_back(
          {first, static_cast<std::uint32_t>(digits), static_cast<std::uint32_t>(high - low + 1)});
    } while (take(','));
    if (!take(']')) refuse(at_ == end_ ? "a bracket is not closed" : "expected , or ] in brackets");
    item.brackets.push_back({item.tail, first_range, item.ranges.size()});
    item.longest += widest;
    item.count *= static_cast<std::int64_t>(count);
    if (item.count > max_nodes) refuse_count();
  }

  std::uint64_t read_number() {
    std::uint64_t value = 0;
    const auto [next, error] = std::from_chars(at_, end_, value);
    if (error == std::errc::result_out_of_range) refuse("a number does not fit 64 bits");
    if (error != std::errc()) refuse("expected a number in brackets");
    at_ = next;
    return value;
  }

  bool take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void refuse_count() const {
    refuse(cat("it has more hosts than the limit of ", max_nodes));
  }
  [[noreturn]] void refuse(std::string_view why) const {
    fail("bad host list ", excerpt({start_, end_}), ": ", why);
  }

  const char* at_;
  const char* end_;
  const char* start_ = nullptr;
};

// Adds one to the number in [first, end). False if it needs another digit, and is all zeros now.
bool increment(const char* first, char* end) {
  while (end != first) {
    if (*--end != '9') {
      ++*end;
      return true;
    }
    *end = '0';
  }
  return false;
}

// Counts up in place, so that no number is ever formatted.
void emit_last_bracket(HostList& hosts, const Item& item, std::string_view prefix) {
  std::array<char, max_name_bytes + 1> name;  // NOLINT(*-member-init): written before it is read
  char* const number = name.data() + prefix.copy(name.data(), prefix.size());
  const Bracket& bracket = item.brackets.back();
  for (std::size_t r = bracket.first_range; r < bracket.end_range; ++r) {
    const Range& range = item.ranges[r];
    char* end = std::copy_n(range.first, range.digits, number);
    for (std::uint32_t left = range.count;;) {
      const std::string_view text(name.data(), end + item.tail.copy(end, item.tail.size()));
      const std::ptrdiff_t last_digit = end - 1 - name.data();
      for (char digit = end[-1]; digit <= '9' && left > 0; ++digit, --left) {
        hosts.push_checked(text)[last_digit] = digit;
      }
      if (left == 0) break;
      end[-1] = '9';
      if (!increment(number, end)) {
        *number = '1';
        *end++ = '0';
      }
    }
  }
}

// Steps through the values of a bracket that is not the last.
class Wheel {
 public:
  Wheel(const Item& item, const Bracket& bracket) : item_(&item), bracket_(&bracket) {
    enter(bracket.first_range);
  }

  void append_to(std::string& prefix) const { prefix.append(bracket_->before).append(digits_); }

  // False when it has come round to its first value.
  bool turn() {
    if (--left_ > 0) {
      if (!increment(digits_.data(), digits_.data() + digits_.size())) digits_.insert(0, 1, '1');
      return true;
    }
    const bool more = range_ + 1 < bracket_->end_range;
    enter(more ? range_ + 1 : bracket_->first_range);
    return more;
  }

 private:
  void enter(std::size_t range) {
    range_ = range;
    left_ = item_->ranges[range].count;
    digits_.assign(item_->ranges[range].first, item_->ranges[range].digits);
  }

  const Item* item_;
  const Bracket* bracket_;
  std::size_t range_ = 0;
  std::uint32_t left_ = 0;
  std::string digits_;
};

// Slurm's order: the last bracket varies fastest, then the first, the second and so on.
void emit_brackets(HostList& hosts, const Item& item) {
  hosts.reserve_more(item.count, item.count * (item.longest + 1));
  if (item.brackets.size() == 1) {
    emit_last_bracket(hosts, item, item.brackets.back().before);
    return;
  }
  std::vector<Wheel> wheels;
  for (std::size_t b = 0; b + 1 < item.brackets.size(); ++b) {
    wheels.emplace_back(item, item.brackets[b]);
  }
  std::string prefix;
  do {
    prefix.clear();
    for (const Wheel& wheel : wheels) wheel.append_to(prefix);
    emit_last_bracket(hosts, item, prefix.append(item.brackets.back().before));
  } while (std::any_of(wheels.begin(), wheels.end(), [](Wheel& wheel) { return wheel.turn(); }));
}

}  // namespace

std::int64_t count_hosts(std::string_view expression) {
  Parser parser(expression);
  std::int64_t count = 0;
  for (Item item; parser.next(item);) {
    count += item.count;
    if (count > max_nodes) refuse_too_many_hosts();
  }
  return count;
}

void expand_into(HostList& hosts, std::string_view expression) {
  Parser parser(expression);
  const auto before = static_cast<std::int64_t>(hosts.size());
  std::int64_t count = 0;
  for (Item item; parser.next(item); count += item.count) {
    if (count <= hosts_on_trust && count + item.count > hosts_on_trust &&
        before + count_hosts(expression) > max_nodes) {
      refuse_too_many_hosts();
    }
    if (item.brackets.empty()) {
      hosts.push_checked(item.tail);
    } else {
      emit_brackets(hosts, item);
    }
  }
}

HostList expand(std::string_view expression) {
  HostList hosts;
  expand_into(hosts, expression);
  return hosts;
}

}  // namespace roster
