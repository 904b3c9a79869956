// Placement's invariants, and the packed map's round trip.
#include <zlib.h>

#include <algorithm>
#include <map>
#include <set>

#include "codec/codec.hpp"
#include "codec/name_model.hpp"
#include "generators.hpp"
#include "placement/place.hpp"
#include "report/map_text.hpp"

namespace roster::test {
namespace {

using Kind = Policy::Kind;
using Entries = std::vector<std::pair<std::string, int>>;

Map place_outside_a_job(const std::vector<Context>& contexts) {
  Warnings warnings;
  return place(
      contexts, {}, [] { return NodeModel{{Core{{0, 4}}, Core{{1, 5}}, Core{{2, 6}}}}; }, warnings);
}

std::string as_json(const Map& map) {
  std::string text;
  Writer out([&](std::string_view piece) { text += piece; });
  write_map(out, map, "json", std::nullopt, nullptr);
  out.flush();
  return text;
}

Map from_json(std::string_view text) {
  Warnings warnings;
  Map map = read_map_json(*open_memory(text), "json", warnings);
  EXPECT_EQ(warnings, Warnings());
  return map;
}

// The rules, one rank at a time. Returns fewer ranks than wanted if they do not fit.
Names place_plainly(const Entries& entries, Kind kind, std::size_t wanted,
                    std::map<std::string, int>& used) {
  Names order;
  Names turns;
  std::map<std::string, int> slots;
  for (const auto& [host, count] : entries) {
    if (!slots.contains(host)) order.push_back(host);
    for (int i = 0; i < count; ++i) {
      if (slots[host]++ >= used[host]) turns.push_back(host);
    }
  }
  Names placed;
  const auto take = [&](const std::string& host) {
    const bool fits = placed.size() < wanted && used[host] < slots[host];
    if (fits) placed.push_back(host);
    used[host] += fits ? 1 : 0;
    return fits;
  };
  for (std::size_t round = 0; round < turns.size(); ++round) {
    for (const std::string& host : kind == Kind::seq ? turns : order) {
      while (take(host) && kind == Kind::slot) {
      }
    }
  }
  return placed;
}

Context random_context(Entries& entries) {
  Context context{.ranks = pick(1, 12),
                  .policy = Policy{one_of({Kind::slot, Kind::node, Kind::seq})}};
  const bool regular = pick(0, 2) == 0;
  for (int i = pick(1, 8); i > 0; --i) {
    entries.emplace_back(cat('n', regular ? i : pick(1, 6)), regular ? 3 : pick(1, 4));
    context.set("host", cat(entries.back().first, ':', entries.back().second));
  }
  return context;
}

void check_queries_agree(const Map& map) {
  const auto fields = [](const Rank& r) {
    return cat(r.rank, ' ', r.node, ' ', r.local_rank, ' ', r.among_jobs, ' ', r.context, ' ',
               r.binding);
  };
  std::vector<Names> by_node(map.names->size());
  std::int64_t next = 0;
  map.for_each_rank([&](const Rank& rank) {
    RC_ASSERT(rank.rank == next++);
    RC_ASSERT(rank.local_rank == std::ssize(by_node[rank.node]));
    RC_ASSERT(fields(map.rank(rank.rank)) == fields(rank));
    by_node[rank.node].push_back(fields(rank));
  });
  RC_ASSERT(next == map.size());
  for (std::uint32_t node = 0; node < by_node.size(); ++node) {
    Names on_node;
    map.for_each_rank_on(node, [&](const Rank& rank) { on_node.push_back(fields(rank)); });
    RC_ASSERT(on_node == by_node[node]);
  }
}

PROPERTY(Placement, FollowsTheRulesRankByRank) {
  std::vector<Context> contexts;
  std::map<std::string, int> used;
  Names wanted;
  bool fits = true;
  for (int c = pick(1, 3); c > 0; --c) {
    Entries entries;
    const Context& context = contexts.emplace_back(random_context(entries));
    const Names placed = place_plainly(entries, context.policy->kind, *context.ranks, used);
    fits &= std::ssize(placed) == context.ranks;
    wanted.insert(wanted.end(), placed.begin(), placed.end());
  }
  if (!fits) {
    RC_ASSERT(error_of([&] { place_outside_a_job(contexts); }).find("do not fit") !=
              std::string::npos);
    return;
  }
  const Map map = place_outside_a_job(contexts);
  Names got;
  map.for_each_rank([&](const Rank& rank) { got.push_back(map.names->at(rank.node)); });
  RC_ASSERT(got == wanted);
  check_queries_agree(map);
}

PROPERTY(Placement, ContextsOnOnePoolFollowTheRulesToo) {
  Entries entries;
  random_context(entries);
  NodeTable nodes;
  for (const auto& [host, slots] : entries) nodes.add(host, slots);
  std::vector<Context> contexts;
  std::map<std::string, int> used;
  Names wanted;
  for (int c = pick(2, 6); c > 0; --c) {
    const Kind kind = one_of({Kind::slot, Kind::node, Kind::seq});
    const Names placed = place_plainly(entries, kind, pick(1, 4), used);
    if (!placed.empty()) contexts.push_back({.ranks = placed.size(), .policy = Policy{kind}});
    wanted.insert(wanted.end(), placed.begin(), placed.end());
  }
  Warnings warnings;
  const Map map = place(contexts, {[&]() -> const NodeTable& { return nodes; }}, nullptr, warnings);
  Names got;
  map.for_each_rank([&](const Rank& rank) { got.push_back(map.names->at(rank.node)); });
  RC_ASSERT(got == wanted);
}

PROPERTY(PackedMap, GivesBackWhatWentIn) {
  std::vector<Context> contexts;
  std::int64_t ranks = 0;
  for (int c = pick(1, 4); c > 0; --c) {
    Entries entries;
    Context& context = contexts.emplace_back(random_context(entries));
    context.oversubscribe = true;
    context.bind = one_of({BindTo::none, BindTo::core});
    context.label = one_of({"", "ocean", "\"\n\xc3\xa9"});
    ranks += *(context.ranks = one_of({1, 7, 300, 1700}));
  }
  Map map = place_outside_a_job(contexts);
  RC_ASSERT(map.size() == ranks);
  if (pick(0, 1) == 1) map.set_head(one_of({"n1", "login.example.org"}));
  map.daemons = map.other_ranks = {};
  std::vector<Text> architectures;
  for (std::size_t node = 0; node < map.names->size(); ++node) {
    map.daemons.push(one_of({no_daemon, max_daemon, static_cast<std::int64_t>(node)}));
    map.other_ranks.push(one_of({0, 0, 500}));
    architectures.push_back(one_of<Text>({{}, "x86_64", "aarch64"}));
  }
  map.set_architectures(architectures);

  const std::string json = as_json(map);
  const Map decoded = decode(encode(map));
  RC_ASSERT(as_json(decoded) == json);
  RC_ASSERT(as_json(decode(encode(from_json(json)))) == json);
  check_queries_agree(decoded);
}

Map map_of(const Names& names) {
  NameSet set;
  for (const std::string& name : names) set.intern(name);
  Map map;
  const auto count = std::ssize(set);
  map.set_nodes(std::move(set), repeated(1, count));
  return map;
}

PROPERTY(PackedMap, KeepsAnyNamesAndFindsEach) {
  const Map map = map_of(random_names());
  const HostList& names = map.names->list();
  const std::string packed = encode(map);
  const Map decoded = decode(packed);
  for (std::uint32_t node = 0; node < names.size(); ++node) {
    RC_ASSERT(decoded.names->at(node) == names[node]);
    RC_ASSERT(decoded.names->find(names[node]) == Position(node));
    const std::string other = cat(names[node], pick(0, 9));
    RC_ASSERT(decoded.names->find(other) == map.names->find(other));
  }
  RC_ASSERT(decoded.names->list().lines() == names.lines());

  uLongf size = compressBound(names.lines().size());
  std::vector<Bytef> deflated(size);
  compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(names.lines().data()),
            names.lines().size(), 6);
  RC_ASSERT(packed.size() <= size + 128);
}

TEST(PackedMap, RefusesEveryCutAndEveryChangedByte) {
  const std::string packed =
      encode(place_outside_a_job({{.hosts = "a[1-40]:3,login,b7", .label = "x"}}));
  for (std::size_t at = 0; at < packed.size(); ++at) {
    EXPECT_NE(error_of([&] { decode(packed.substr(0, at)); }), "");
    for (int change = 1; change < 256; ++change) {
      std::string damaged = packed;
      damaged[at] = static_cast<char>(damaged[at] ^ change);
      ASSERT_NE(error_of([&] { decode(damaged); }), "") << at;
    }
  }
  EXPECT_NE(error_of([&] { decode(packed + '\0'); }), "");
}

TEST(Placement, RegularJobsStayOneBlock) {
  for (const Kind kind : {Kind::slot, Kind::node, Kind::seq}) {
    const Map map =
        decode(encode(place_outside_a_job({{.hosts = "n[1-5000]:48", .policy = Policy{kind}}})));
    EXPECT_EQ(map.size(), 240000);
    EXPECT_EQ(map.blocks.size(), 1U);
    EXPECT_EQ(
        from_json(as_json(place_outside_a_job({{.hosts = "n[1-50]:4", .policy = Policy{kind}}})))
            .blocks.size(),
        1U);
  }
}

TEST(PackedMap, HoldsThreeHundredContextsOnANode) {
  const Map map = decode(
      encode(place_outside_a_job(std::vector<Context>(300, {.ranks = 1, .hosts = "a:300"}))));
  EXPECT_EQ(map.rank(299).context, 299);
  EXPECT_EQ(map.rank(299).local_rank, 299);
}

PROPERTY(Sequence, KnowsWhetherItsValuesAreDistinct) {
  const std::int64_t scale = pick(0, 1) == 0 ? 1 : 1000003;
  std::vector<std::int64_t> values(pick(0, 8));
  for (std::int64_t& value : values) value = scale * pick(-12, 12);
  RC_ASSERT(Sequence(values).is_distinct() ==
            (std::set(values.begin(), values.end()).size() == values.size()));
}

TEST(NameModel, KnowsFamiliesThatMaySpellANameTwice) {
  const auto distinct = [](const char* pattern, std::int64_t width,
                           const std::vector<std::int64_t>& values) {
    const std::string text = pattern;
    const std::vector<Field> fields(std::count(text.begin(), text.end(), field_mark),
                                    {.width = width, .values = Sequence(values)});
    return Family{text, fields, Sequence(std::vector<std::int64_t>{0, 1})}.spells_distinct_names(
        10);
  };
  EXPECT_TRUE(distinct("n#", 1, {1, 11}));
  EXPECT_TRUE(distinct("n#", 0, {11, 101}));
  EXPECT_FALSE(distinct("n##", 1, {1, 11}));  // 1 11 and 11 1
  EXPECT_FALSE(distinct("n1#", 1, {1, 2}));   // as "n#" with 11
  EXPECT_FALSE(distinct("n#", 0, {11, 21}));  // both are n1
  EXPECT_FALSE(distinct("n#", 1, {1, 1000000000000000}));
}

}  // namespace
}  // namespace roster::test
