#include "documents.hpp"

#include <map>

#include "adapter/json.hpp"
#include "hostlist/expression.hpp"
#include "text/idset.hpp"
#include "text/strings.hpp"

namespace roster::plugin::flux {
namespace {

void add_ids(std::string& ids, const Json& children, const char* kind) {
  const std::string more = children.value(kind, "");
  if (!more.empty()) ids += cat(ids.empty() ? "" : ",", more);
}

Resources read_resources(const Json& document) {
  if (document.at("version") != 1) fail("expected R version 1");
  const Json& execution = document.at("execution");
  Resources found;
  for (const Json& list : execution.at("nodelist"))
    expand_into(found.hosts, list.get<std::string>());

  std::map<std::uint32_t, Resources::Broker> ranks;
  for (const Json& entry : execution.at("R_lite")) {
    for (const std::uint32_t rank : parse_ids(entry.at("rank").get<std::string>())) {
      add_ids(ranks[rank].cores, entry.at("children"), "core");
      add_ids(ranks[rank].gpus, entry.at("children"), "gpu");
      if (ranks.size() > found.hosts.size()) fail("R_lite has more ranks than nodelist has hosts");
    }
  }
  if (ranks.empty() || ranks.size() != found.hosts.size())
    fail("R_lite has ", ranks.size(), " ranks but nodelist has ", found.hosts.size(), " hosts");
  for (auto& [rank, broker] : ranks) found.brokers.push_back(std::move(broker));

  found.needed =
      cat(R"({"version":1,"execution":{"nodelist":[")", fold(found.hosts), R"("],"R_lite":[)");
  for (std::size_t first = 0, end = 0; first < found.brokers.size(); first = end) {
    const auto& [cores, gpus] = found.brokers[first];
    while (end < found.brokers.size() && found.brokers[end].cores == cores &&
           found.brokers[end].gpus == gpus)
      ++end;
    const Json entry{{"rank", cat(first, '-', end - 1)},
                     {"children", {{"core", cores}, {"gpu", gpus}}}};
    found.needed += cat(first > 0 ? "," : "", entry.dump());
  }
  // 0 stands for no limit.
  if (const double end = execution.value("expiration", 0.0); end >= 1 && end <= UINT32_MAX)
    found.end_time = static_cast<std::int64_t>(end);
  found.needed += cat(R"(],"expiration":)", found.end_time.value_or(0), "}}");
  return found;
}

// So many tasks on each of a row of nodes, so many times over.
struct Block {
  explicit Block(const Json& four) {
    if (!four.is_array() || four.size() != 4) fail("expected blocks of four numbers");
    for (std::size_t i = 0; auto* member : {&first_node, &nodes, &per_node, &repeats}) {
      const Json& number = four[i++];
      if (!number.is_number_unsigned() || number > max_ranks)
        fail("a block's number is out of range");
      *member = number;
    }
    if (nodes * per_node > max_ranks / std::max<std::int64_t>(repeats, 1) || tasks() == 0)
      fail("a block has no tasks, or more than the limit of ", max_ranks);
  }

  std::int64_t tasks() const { return nodes * per_node * repeats; }

  std::int64_t first_node = 0;
  std::int64_t nodes = 0;
  std::int64_t per_node = 0;
  std::int64_t repeats = 0;
};

Place read_place(const Json& document, std::int64_t rank) {
  std::vector<Block> blocks;
  for (const Json& four : document.is_object() ? document.at("map") : document)
    blocks.emplace_back(four);
  auto block = blocks.begin();
  std::int64_t offset = rank;
  for (; block != blocks.end() && offset >= block->tasks(); ++block) offset -= block->tasks();
  if (block == blocks.end()) fail("the task map has no rank ", rank);

  Place place{block->first_node + offset / block->per_node % block->nodes, 0,
              blocks.front().first_node};
  for (const Block& each : blocks) {
    if (place.node >= each.first_node && place.node < each.first_node + each.nodes)
      place.tasks_there += each.per_node * each.repeats;
  }
  return place;
}

}  // namespace

Resources parse_resources(std::string_view text) {
  return read_json(text, "an R document", read_resources);
}

Jobspec parse_jobspec(std::string_view text) {
  return read_json(text, "a jobspec", [](const Json& document) {
    Json needed = Json::object();
    const auto take = [&](const std::string& path) {
      const Json::json_pointer at("/attributes/system/" + path);
      return document.contains(at) ? (needed[at] = document[at]).get<std::string>() : "";
    };
    return Jobspec{take("job/name"), take("queue"), take("cwd"), needed.dump()};
  });
}

Place find_in_task_map(std::string_view text, std::int64_t rank) {
  return read_json(text, "a task map",
                   [&](const Json& document) { return read_place(document, rank); });
}

}  // namespace roster::plugin::flux
