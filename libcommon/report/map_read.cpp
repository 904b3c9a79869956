#include <algorithm>
#include <deque>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "report/map_text.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

using Json = nlohmann::json;
constexpr int deepest = 8;
constexpr std::int32_t absent = -1;

// Lets the JSON parser pull from a Source, so that a large map is never held as text.
class SourceBuffer final : public std::streambuf {
 public:
  explicit SourceBuffer(Source& source) : source_(source), piece_(std::size_t{1} << 16, '\0') {}

 protected:
  int_type underflow() override {
    const std::size_t got = source_.read(piece_.data(), piece_.size());
    refuse_binary({piece_.data(), got});
    setg(piece_.data(), piece_.data(), piece_.data() + got);
    return got == 0 ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

 private:
  Source& source_;
  std::string piece_;
};

const Json* member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::int64_t number(const Json& object, const char* key, std::int64_t otherwise,
                    std::int64_t most = max_ranks) {
  const Json* value = member(object, key);
  if (value == nullptr) return otherwise;
  if (value->is_number_unsigned() &&
      value->get<std::uint64_t>() <= static_cast<std::uint64_t>(most)) {
    return value->get<std::int64_t>();
  }
  fail('"', key, "\" must be a whole number from 0 to ", most, ", found ", excerpt(value->dump()));
}

std::optional<std::string> text(const Json& object, const char* key) {
  const Json* value = member(object, key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string() || value->get_ref<const std::string&>().find('\0') != std::string::npos) {
    fail('"', key, "\" must be a string with no NUL, found ", excerpt(value->dump()));
  }
  return value->get<std::string>();
}

// Takes each element of the document's arrays as it is parsed, so that none is kept as JSON.
class MapReader {
 public:
  explicit MapReader(Warnings& warnings) : warnings_(warnings) {}

  bool on_event(int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest) fail("it is nested more deeply than the limit of ", deepest);
    if (depth == 1 && event == Json::parse_event_t::key) array_ = value.get<std::string>();
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    if (array_ == "nodes") {
      within(cat("node ", names_.size()), [&] { add_node(value); });
    } else if (array_ == "contexts") {
      check_keys(value, "a context", {"label"});
      map_.labels.push_back(text(value, "label").value_or(""));
    } else if (array_ == "ranks") {
      within(cat("rank ", ranks_.size()), [&] { add_rank(value); });
    }
    return false;
  }

  Map finish(const Json& rest) && {
    for (const char* key : {"nodes", "contexts", "ranks"}) {
      const Json* left = rest.is_object() ? member(rest, key) : &rest;
      const bool optional = left == nullptr && key == std::string_view("contexts");
      if (!optional && (left == nullptr || !left->is_array() || !left->empty())) {
        fail("expected an object whose \"", key,
             "\" is an array of objects, as `roster map --format json` prints");
      }
    }
    check_keys(rest, "the map", {"head", "nodes", "contexts", "ranks"});
    if (member(rest, "contexts") == nullptr)
      map_.labels.resize(std::min(highest_context_ + 1, max_texts + 1));
    if (std::ssize(map_.labels) > max_texts) fail("more contexts than the limit of ", max_texts);
    if (!ranks_.empty() && highest_context_ >= std::ssize(map_.labels))
      fail("there is no context ", highest_context_);

    const Sequence others = build_blocks();
    map_.set_nodes(std::move(names_), std::move(slots_));
    map_.daemons = std::move(daemons_);
    map_.other_ranks = others;
    map_.set_architectures(architectures_);
    if (const auto head = text(rest, "head")) map_.set_head(*head);
    return std::move(map_);
  }

 private:
  struct Entry {
    std::uint32_t mentioned;
    std::int32_t local_rank;
    std::int32_t among_jobs;
    std::int32_t context;
    std::int32_t binding;
  };

  // A mistyped key would silently leave its default.
  void check_keys(const Json& object, const char* owner,
                  std::initializer_list<std::string_view> known) {
    constexpr std::size_t most_warnings = 10;
    for (auto entry = object.begin(); entry != object.end() && unknown_.size() < most_warnings;
         ++entry) {
      const std::string& key = entry.key();
      if (std::find(known.begin(), known.end(), key) != known.end() ||
          !unknown_.emplace(owner, key).second)
        continue;
      warnings_.push_back(cat(owner, " has the unknown key ", excerpt(key), ", which is ignored",
                              suggest(key, known)));
    }
  }

  void add_node(const Json& node) {
    check_keys(node, "a node", {"name", "slots", "daemon", "architecture"});
    const std::size_t position = names_.size();
    const std::string name = text(node, "name").value_or("");
    if (names_.intern(name) != position) fail(name, " is listed twice");
    slots_.push(number(node, "slots", 1));
    daemons_.push(number(node, "daemon", no_daemon, max_daemon));
    architectures_.push_back(text(node, "architecture"));
  }

  void add_rank(const Json& rank) {
    check_keys(rank, "a rank", {"rank", "node", "local_rank", "node_rank", "context", "cpus"});
    if (number(rank, "rank", std::ssize(ranks_)) != std::ssize(ranks_))
      fail("ranks must run 0, 1, 2 and so on");
    const auto small = [&](const char* key, std::int32_t otherwise) {
      return static_cast<std::int32_t>(number(rank, key, otherwise));
    };
    ranks_.push_back({mentioned_.intern(text(rank, "node").value_or("")),
                      small("local_rank", absent), small("node_rank", absent), small("context", 0),
                      binding(text(rank, "cpus"))});
    highest_context_ = std::max<std::int64_t>(highest_context_, ranks_.back().context);
  }

  std::int32_t binding(const std::optional<std::string>& cpus) {
    if (!cpus) return unbound;
    const auto [entry, added] = bindings_.try_emplace(*cpus, bindings_.size());
    if (added) {
      if (!is_cpu_list(*cpus) || parse_ids(*cpus).empty())
        fail("expected CPUs such as 0-3,8, found ", excerpt(*cpus));
      if (std::ssize(bindings_) > max_texts) fail("more CPU lists than the limit of ", max_texts);
      map_.cpu_lists.push_back(*cpus);
    }
    return entry->second;
  }

  // Returns how many ranks of other jobs each node has, as its first rank shows.
  Sequence build_blocks() {
    std::vector<std::int32_t> nodes;
    for (const std::string_view name : mentioned_.list()) {
      const Position node = names_.find(name);
      if (!node) fail("a rank runs on ", name, ", which is not in \"nodes\"");
      nodes.push_back(static_cast<std::int32_t>(*node));
    }
    std::vector<std::int32_t> used(names_.size());
    std::vector<std::int64_t> others(names_.size());
    BlockBuilder blocks;
    for (const Entry& rank : ranks_) {
      const std::int32_t node = nodes[rank.mentioned];
      const std::int32_t local = rank.local_rank == absent ? used[node] : rank.local_rank;
      const std::int64_t ahead = rank.among_jobs == absent ? others[node] : rank.among_jobs - local;
      if (used[node]++ == 0) others[node] = std::max<std::int64_t>(ahead, 0);
      if (ahead - others[node] < -max_ranks)
        fail("the node ranks on ", names_[node], " lie too far apart");
      blocks.add({.first_node = node,
                  .context = rank.context,
                  .first_local_rank = local,
                  .among_jobs_shift = static_cast<std::int32_t>(ahead - others[node]),
                  .first_binding = rank.binding});
    }
    map_.blocks = std::move(blocks).finish();
    return Sequence(others);
  }

  Warnings& warnings_;
  std::set<std::pair<std::string, std::string>> unknown_;
  Map map_;
  std::string array_;
  NameSet names_;
  Sequence slots_;
  Sequence daemons_;
  std::vector<std::optional<std::string>> architectures_;
  // Ranks may come before the nodes that they name.
  NameSet mentioned_;
  std::deque<Entry> ranks_;
  std::map<std::string, std::int32_t> bindings_;
  std::int64_t highest_context_ = 0;
};

}  // namespace

Map read_map_json(Source& source, std::string_view path, Warnings& warnings) {
  return within(file_label(path), [&] {
    SourceBuffer buffer(source);
    std::istream stream(&buffer);
    MapReader reader(warnings);
    try {
      const Json rest =
          Json::parse(stream, [&](int depth, Json::parse_event_t event, const Json& value) {
            return reader.on_event(depth, event, value);
          });
      return std::move(reader).finish(rest);
    } catch (const Json::exception& error) {
      fail("bad JSON: ", printable(error.what()));
    }
  });
}

}  // namespace roster
