#include "text/idset.hpp"

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {

Ids parse_ids(std::string_view text) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  std::int64_t count = 0;
  for (const std::string_view item : split(text, ",")) {
    const auto [low, high] = cut(item, '-');
    const std::int64_t first = parse_integer(low, 0);
    const std::int64_t last = low.size() == item.size() ? first : parse_integer(high, first);
    count += last - first + 1;
    if (count > max_nodes) fail(excerpt(text), " has more ids than the limit of ", max_nodes);
    ranges.emplace_back(first, last);
  }
  Ids ids;
  ids.reserve(count);
  for (const auto& [first, last] : ranges) {
    for (std::int64_t id = first; id <= last; ++id) ids.push_back(id);
  }
  return ids;
}

std::string format_ids(const Ids& ids) {
  std::string out;
  for (std::size_t first = 0; first < ids.size();) {
    std::size_t last = first;
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    out += cat(first > 0 ? "," : "", ids[first]);
    if (last > first) out += cat('-', ids[last]);
    first = last + 1;
  }
  return out;
}

}  // namespace roster
