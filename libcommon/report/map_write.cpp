#include <algorithm>

#include "report/json.hpp"
#include "report/map_text.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

class MapWriter {
 public:
  MapWriter(Writer& out, const Map& map, Position only)
      : out_(out),
        map_(map),
        only_(only),
        only_name_(only ? map.names->at(*only) : ""),
        all_(only ? nullptr : &map.names->list()) {}

  void seq() {
    each_rank([&](const Rank& rank) { out_.write(name(rank.node), '\n'); });
  }

  void rankfile(const std::function<const Cpus&()>& cpus) {
    std::vector<std::string> cores;
    cores.reserve(map_.cpu_lists.size());
    for (const std::string& list : map_.cpu_lists)
      cores.push_back(format_ids(cpus().cores_of(parse_ids(list))));
    // Open MPI 4 wants a slot for every rank, and takes "*" for core 0 and "*:*" for socket 0.
    const std::string every_core = cat("0-", std::max<std::size_t>(cpus().cores.size(), 1) - 1);
    each_rank([&](const Rank& rank) {
      out_.write("rank ", rank.rank, '=', name(rank.node),
                 " slot=", rank.binding == unbound ? every_core : cores[rank.binding], '\n');
    });
  }

  void table() {
    std::size_t width = std::max<std::size_t>(only_name_.size(), 4);
    for (std::size_t node = 0; all_ != nullptr && node < all_->size(); ++node)
      width = std::max(width, name(node).size());
    const auto cell = [&](const std::string_view text, std::size_t columns) {
      out_.write(padded(text, columns), "  ");
    };
    const auto row = [&](std::string_view rank, std::string_view node, std::string_view local,
                         std::string_view context, std::string_view cpus) {
      cell(rank, std::max<std::size_t>(cat(map_.size()).size(), 4));
      cell(node, width);
      cell(local, 5);
      if (map_.cpu_lists.empty()) {
        out_.write(context, '\n');
      } else {
        cell(context, 7);
        out_.write(cpus, '\n');
      }
    };
    std::vector<std::string> contexts;
    contexts.reserve(map_.labels.size());
    for (const std::string& label : map_.labels) {
      contexts.push_back(cat(contexts.size(), label.empty() ? "" : " ", printable(label, 40)));
    }
    row("rank", "node", "local", "context", "cpus");
    each_rank([&](const Rank& rank) {
      row(cat(rank.rank), name(rank.node), cat(rank.local_rank), contexts[rank.context],
          rank.binding == unbound ? "-" : map_.cpu_lists[rank.binding]);
    });
  }

  // Host names and CPU lists hold nothing that JSON would escape.
  void json() {
    out_.write("{\n  \"head\": ", json_value(map_.head ? Text(map_.names->at(*map_.head)) : Text()),
               ",\n  \"nodes\": [");
    const std::size_t first = only_.value_or(0);
    const std::size_t end = only_ ? first + 1 : map_.names->size();
    for (std::size_t node = first; node < end; ++node) json_node(node, node == first);

    out_.write("\n  ],\n  \"contexts\": [");
    const char* comma = "";
    for (const std::string& label : map_.labels) {
      out_.write(std::exchange(comma, ","),
                 "\n    {\"label\": ", json_value(label.empty() ? Text() : label), '}');
    }
    out_.write("\n  ],\n  \"ranks\": [");
    comma = "";
    each_rank([&](const Rank& rank) {
      out_.write(
          std::exchange(comma, ","), "\n    {\"rank\": ", rank.rank, R"(, "node": ")",
          name(rank.node), R"(", "local_rank": )", rank.local_rank,
          ", \"node_rank\": ", rank.among_jobs, ", \"context\": ", rank.context, ", \"cpus\": ",
          rank.binding == unbound ? "null" : cat('"', map_.cpu_lists[rank.binding], '"'), '}');
    });
    out_.write("\n  ]\n}\n");
  }

 private:
  std::string_view name(std::size_t node) const {
    return all_ != nullptr ? (*all_)[node] : only_name_;
  }

  void each_rank(const Map::RankVisitor& visit) const {
    only_ ? map_.for_each_rank_on(*only_, visit) : map_.for_each_rank(visit);
  }

  void json_node(std::size_t node, bool is_first) {
    const auto index = static_cast<std::int64_t>(node);
    const std::int64_t daemon = map_.daemons[index];
    const std::int64_t architecture = map_.architecture_ids[index];
    out_.write(
        is_first ? "" : ",", "\n    {\"name\": \"", name(node), R"(", "slots": )",
        map_.slots[index], ", \"daemon\": ", json_value(daemon == no_daemon ? Count() : daemon),
        ", \"architecture\": ",
        architecture == no_architecture ? "null" : json_string(map_.architectures[architecture]),
        '}');
  }

  Writer& out_;
  const Map& map_;
  Position only_;
  std::string only_name_;
  const HostList* all_;
};

}  // namespace

void write_map(Writer& out, const Map& map, std::string_view format, Position only,
               const std::function<const Cpus&()>& cpus) {
  MapWriter writer(out, map, only);
  if (format == "table") {
    writer.table();
  } else if (format == "json") {
    writer.json();
  } else if (format == "seq") {
    writer.seq();
  } else {
    writer.rankfile(cpus);
  }
}

}  // namespace roster
