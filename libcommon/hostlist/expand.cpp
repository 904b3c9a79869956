#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <span>

#include "hostlist/expression.hpp"
#include "hostlist/name.hpp"
#include "hostlist/steps.hpp"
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
  std::size_t count;
};

// One comma-separated item: text and brackets in turn, then `tail`.
struct Item {
  Buffer<Bracket> brackets;
  Buffer<Range> ranges;
  std::string_view tail;
  std::int64_t count = 0;
  std::size_t longest = 0;

  const Bracket& last_bracket() const { return brackets[brackets.size() - 1]; }
};

struct Number {
  std::uint64_t value;
  const char* end;
  std::size_t significant_digits;
};

// Reads a number of 1 to 7 digits from 8 bytes at once, in an ordinary register.
[[gnu::always_inline]] inline std::optional<Number> read_short_number(const char* at) {
  std::uint64_t bytes = load_eight(at);
  const int length = std::countr_zero(non_digits(bytes)) / 8;
  if (length == 0 || length == 8) return std::nullopt;
  bytes = (bytes ^ '0' * each_byte) << (64 - 8 * length);
  const std::size_t significant = 8 - std::countr_zero(bytes) / 8;
  // Neighbouring digits join into pairs, the pairs into fours, and those into the number.
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00ff00ff00ff00ff;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000ffff0000ffff;
  return Number{(bytes * 10000 + (bytes >> 32)) & 0xffffffff, at + length, significant};
}

constexpr bool is_separator(char c) { return c == ',' || is_blank(c); }

class Parser {
 public:
  explicit Parser(std::string_view text) {
    if (text.find('/') != std::string_view::npos) text = rewritten_ = without_steps(text);
    at_ = text.data();
    end_ = at_ + text.size();
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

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
      at_ = std::find_if_not(text, end_, [](char c) { return is_name_character(c); });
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
  // Whether a range or a single number comes next is a coin toss in a list with holes, so both
  // take the same path: a single number is read twice.
  void read_bracket(Item& item) {
    const std::size_t first_range = item.ranges.size();
    std::uint64_t count = 0;
    std::size_t widest = 0;
    const char* at = at_;
    do {
      const Number low = read_number(at);
      const Number high = read_number(low.end != end_ && *low.end == '-' ? low.end + 1 : at);
      if (high.value < low.value) refuse("a range must not descend");
      if (high.value - low.value >= max_nodes - count) refuse_count();
      count += high.value - low.value + 1;
      const auto digits = static_cast<std::size_t>(low.end - at);
      widest = std::max({widest, digits, high.significant_digits});
      item.ranges.push({at, static_cast<std::uint32_t>(digits),
                        static_cast<std::uint32_t>(high.value - low.value + 1)});
      at_ = high.end;
      at = take(',') ? high.end + 1 : nullptr;
    } while (at != nullptr);
    if (!take(']')) refuse(at_ == end_ ? "a bracket is not closed" : "expected , or ] in brackets");
    item.brackets.push({item.tail, first_range, item.ranges.size(), count});
    item.longest += widest;
    item.count *= static_cast<std::int64_t>(count);
    if (item.count > max_nodes) refuse_count();
  }

  [[gnu::always_inline]] Number read_number(const char* at) const {
    const auto quick = end_ - at >= 8 ? read_short_number(at) : std::nullopt;
    return quick ? *quick : read_any_number(at);
  }

  [[gnu::noinline]] Number read_any_number(const char* at) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(at, end_, value);
    if (error == std::errc::result_out_of_range) refuse("a number does not fit 64 bits");
    if (error != std::errc()) refuse("expected a number in brackets");
    while (at != end && *at == '0') ++at;
    return {value, end, static_cast<std::size_t>(end - at)};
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

  std::string rewritten_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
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

// The next multiple of ten, written at `room`.
std::string_view carry(std::string_view digits, char* room) {
  if (digits.empty()) __builtin_unreachable();  // g++ 14 cannot see that a number has a digit
  char* end = digits.data() == room ? room + digits.size() : copy_short(room, digits);
  end[-1] = '9';
  if (!increment(room, end)) {
    *room = '1';
    *end++ = '0';
  }
  return {room, end};
}

// No number is ever formatted: each name copies its range's digits and patches the last, and
// only a carry makes a copy to count up in.
void emit_last_bracket(HostList& hosts, const Item& item, const std::string_view prefix) {
  std::array<char, max_name_bytes + 1> counted;  // NOLINT(*-member-init): written before it is read
  const Bracket& bracket = item.last_bracket();
  const std::string_view tail = item.tail;
  HostList::Appender out(hosts, bracket.count, item.longest);
  for (const Range& range : std::span(item.ranges.data() + bracket.first_range,
                                      item.ranges.data() + bracket.end_range)) {
    std::string_view digits(range.first, range.digits);
    char last = digits.back();
    for (std::uint32_t left = range.count; left > 0; --left, ++last) {
      if (last > '9') [[unlikely]] {
        digits = carry(digits, counted.data());
        last = '0';
      }
      char* end = copy_short(copy_short(out.begin_name(), prefix), digits);
      end[-1] = last;
      out.end_name(tail.empty() ? end : copy_short(end, tail));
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
  if (item.brackets.size() == 1) {
    emit_last_bracket(hosts, item, item.last_bracket().before);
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
    emit_last_bracket(hosts, item, prefix.append(item.last_bracket().before));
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
    if (item.brackets.size() == 0) {
      hosts.push_trusted(item.tail);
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
