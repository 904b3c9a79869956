#include "counts.hpp"

namespace roster::plugin::slurm {

Counts parse_counts(const Setting& setting) {
  return setting.parse([&](std::string_view text) {
    Counts counts;
    for (const std::string_view item : split(text, ",")) {
      const auto [count, times] = cut(item, '(');
      const bool repeated = count.size() < item.size();
      if (repeated && !(times.starts_with('x') && times.ends_with(')'))) {
        fail("expected N or N(xM), found ", excerpt(item));
      }
      counts.add(parse_integer(count, 1),
                 repeated ? parse_integer(times.substr(1, times.size() - 2), 1, max_nodes) : 1);
      if (counts.size() > max_nodes) fail("more counts than the limit of ", max_nodes);
    }
    return counts;
  });
}

Counts read_counts(const Setting& setting, std::size_t nodes) {
  Counts counts = parse_counts(setting);
  if (counts.size() != nodes)
    fail(setting.name(), ": ", excerpt(setting.text()), " has ", counts.size(), " counts for ",
         nodes, " nodes");
  return counts;
}

}  // namespace roster::plugin::slurm
