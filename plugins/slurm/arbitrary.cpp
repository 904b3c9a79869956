#include "arbitrary.hpp"

#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"

namespace roster::plugin::slurm {
namespace {

HostList hosts_in_file(const Host& host) {
  HostList hosts;
  const Setting file = host.variable("SLURM_HOSTFILE");
  if (!file) return hosts;
  host.try_read_lines(file, [&](const Line& line) {
    for (std::int64_t i = 0; i < line.repeats; ++i) {
      // "a*2,b": a count repeats the name before it.
      for (std::string_view rest = line.text; !rest.empty();) {
        const auto [names, after] = cut(rest, '*');
        expand_into(hosts, names);
        if (names.size() == rest.size() || hosts.empty()) break;
        const auto [count, more] = cut(after, ',');
        const std::string last(hosts[hosts.size() - 1]);
        for (auto n = parse_integer(count, 1, max_nodes); n > 1; --n) hosts.push_trusted(last);
        rest = more;
      }
    }
  });
  return hosts;
}

std::optional<Order> fitted(const HostList& hosts, const HostList& nodes, std::size_t ranks,
                            const Counts& tasks) {
  if (hosts.size() < ranks) return std::nullopt;
  const NameIndex index(nodes);
  std::vector<std::int64_t> found(nodes.size());
  Order order;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const Position node = index.find(nodes, hosts[rank]);
    if (!node) return std::nullopt;
    ++found[*node];
    order.hosts.push_trusted(hosts[rank]);
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (found[node] == 0 || (!tasks.empty() && tasks[node] != found[node])) return std::nullopt;
    order.tasks.add(found[node]);
  }
  return order;
}

}  // namespace

bool is_arbitrary(const Host& host) {
  return host.variable("SLURM_DISTRIBUTION").text().starts_with("arbitrary");
}

std::optional<Order> read_order(const Host& host, const HostList& nodes,
                                std::optional<std::int64_t> ranks, const Counts& tasks) {
  if (!is_arbitrary(host)) return std::nullopt;
  const auto attempt = [&](const HostList& hosts) {
    return fitted(hosts, nodes, ranks.value_or(std::ssize(hosts)), tasks);
  };
  auto order = attempt(hosts_in_file(host));
  return order ? std::move(order)
               : attempt(host.variable("SLURM_ARBITRARY_NODELIST").parse(expand));
}

}  // namespace roster::plugin::slurm
