#include "hostlist/expression.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Slurm refuses a longer range, and old releases a bracket with more ranges.
constexpr std::size_t most_in_range = 65536;
constexpr std::size_t most_in_bracket = 65535;
// Slurm reads numbers into 64 bits.
constexpr std::size_t most_digits = 18;

// Where the number at the end of a name starts; at its end if there is none.
[[gnu::always_inline]] inline std::size_t prefix_length(std::string_view name) {
  const std::uint64_t others =
      name.size() >= 8 ? non_digits(load_eight(name.data() + name.size() - 8)) : 0;
  if (others != 0) return name.size() - std::countl_zero(others) / 8;
  std::size_t length = name.size();
  while (length > 0 && is_digit(name[length - 1])) --length;
  return name.size() - length > most_digits ? name.size() : length;
}

// Whether there is a name at `index`, and it is `prefix` and then a number.
[[gnu::always_inline]] inline bool is_numbered(const HostList& hosts, std::size_t index,
                                               std::string_view prefix) {
  if (index >= hosts.size()) return false;
  const std::string_view name = hosts[index];
  return name.size() > prefix.size() && prefix_length(name) == prefix.size() &&
         equal_short({name.data(), prefix.size()}, prefix);
}

// Whether `next` is `last` with the number after its prefix counted up by one. Working on the
// text keeps the padding right, and no number is ever parsed.
bool is_successor(std::string_view last, std::string_view next, std::size_t prefix) {
  std::size_t kept = last.size();
  for (; kept > prefix && last[kept - 1] == '9'; --kept) {
    if (last.size() - kept >= next.size() || next[next.size() - 1 - (last.size() - kept)] != '0')
      return false;
  }
  if (kept == prefix) {
    return next.size() == last.size() + 1 && next.size() - prefix <= most_digits &&
           next[prefix] == '1' && next.starts_with(last.substr(0, prefix));
  }
  return next.size() == last.size() && next[kept - 1] == last[kept - 1] + 1 &&
         equal_short({last.data(), kept - 1}, {next.data(), kept - 1});
}

// Writes the range that starts at `index`, and moves `index` past it.
char* write_range(char* out, const HostList& hosts, std::size_t& index, std::size_t prefix) {
  const std::size_t first = index;
  const std::size_t end = std::min(hosts.size(), first + most_in_range);
  std::string_view last = hosts[first];
  out = copy_short(out, last.substr(prefix));
  for (++index; index < end && is_successor(last, hosts[index], prefix); ++index)
    last = hosts[index];
  if (index == first + 1) return out;
  *out++ = '-';
  return copy_short(out, last.substr(prefix));
}

char* write_item(char* out, const HostList& hosts, std::size_t& index) {
  const std::string_view name = hosts[index];
  const std::string_view prefix = name.substr(0, prefix_length(name));
  const bool numbered = prefix.size() < name.size();
  if (!numbered || !is_numbered(hosts, index + 1, prefix)) {
    ++index;
    return copy_short(out, name);
  }
  out = copy_short(out, prefix);
  std::size_t ranges = 0;
  do {
    *out++ = ranges == 0 ? '[' : ',';
    out = write_range(out, hosts, index, prefix.size());
  } while (++ranges < most_in_bracket && is_numbered(hosts, index, prefix));
  *out++ = ']';
  return out;
}

}  // namespace

std::string fold(const HostList& hosts) {
  // No item is longer than its names, bar the brackets around two that have no prefix.
  Buffer<char> text;
  char* const start = text.room_for(hosts.lines().size() + hosts.size());
  char* out = start;
  for (std::size_t index = 0; index < hosts.size();) {
    if (index > 0) *out++ = ',';
    out = write_item(out, hosts, index);
  }
  return {start, out};
}

}  // namespace roster
