#include "hostlist/expression.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Slurm refuses a longer range, and old releases a bracket with more ranges.
constexpr std::size_t most_in_range = 65536;
constexpr std::size_t most_in_bracket = 65535;
// Slurm reads numbers into 64 bits.
constexpr std::size_t most_digits = 18;

std::size_t prefix_length(std::string_view name) {
  std::size_t length = name.size();
  while (length > 0 && is_digit(name[length - 1])) --length;
  return name.size() - length > most_digits ? name.size() : length;
}

// Whether `name` is `prefix` and then a number.
bool is_numbered(std::string_view name, std::string_view prefix) {
  if (name.size() <= prefix.size() || name.size() - prefix.size() > most_digits) return false;
  bool digits = true;
  for (std::size_t i = prefix.size(); i < name.size(); ++i) digits &= is_digit(name[i]);
  return digits && equal_short({name.data(), prefix.size()}, prefix);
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
  const auto shares = [&](std::size_t at) {
    return at < hosts.size() && is_numbered(hosts[at], prefix);
  };
  const bool numbered = prefix.size() < name.size();
  if (!numbered || !shares(index + 1)) {
    ++index;
    return copy_short(out, name);
  }
  out = copy_short(out, prefix);
  std::size_t ranges = 0;
  do {
    *out++ = ranges == 0 ? '[' : ',';
    out = write_range(out, hosts, index, prefix.size());
  } while (++ranges < most_in_bracket && shares(index));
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
