#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "generators.hpp"
#include "job/locate.hpp"
#include "job/part.hpp"
#include "job/rendezvous.hpp"
#include "topology/cgroup.hpp"
#include "world/capture.hpp"

namespace roster::test {
namespace {

PROPERTY(Part, PartsTileTheJobEvenly) {
  NodeTable whole;
  Names slots;
  for (int node = pick(1, 6); node > 0; --node) {
    const int count = pick(1, 9);
    whole.add(cat('n', node), count);
    slots.insert(slots.end(), count, cat('n', node));
  }
  const int parts = pick(1, static_cast<int>(slots.size()));
  Names joined;
  std::set<std::int64_t> ports;
  std::set<std::size_t> node_counts;
  std::map<std::string, std::set<std::int64_t>> sizes_on;
  for (int index = 0; index < parts; ++index) {
    const Span span = cut_part(whole, Span::all_of(whole), {index, index, parts}, nullptr);
    const NodeTable part = nodes_in(whole, span);
    node_counts.insert(part.size());
    for (std::uint32_t node = 0; node < part.size(); ++node) {
      joined.insert(joined.end(), part.slots(node), std::string(part.name(node)));
      sizes_on[joined.back()].insert(part.slots(node));
      const Share share = span.share(span.first_node + node);
      RC_ASSERT(share.of(2 * whole.slots(span.first_node + node)) == 2 * part.slots(node));
    }
    ports.insert(port_of_part(20000, span, std::ssize(whole)));
  }
  RC_ASSERT(joined == slots);
  RC_ASSERT(*node_counts.begin() >= 1U && *node_counts.rbegin() - *node_counts.begin() <= 1U);
  for (const auto& [name, sizes] : sizes_on) RC_ASSERT(*sizes.rbegin() - *sizes.begin() <= 1);
  RC_ASSERT(std::ssize(ports) == parts && *ports.begin() >= 10000 && *ports.rbegin() <= 32767);
}

PROPERTY(Turns, KeepTheOrderOfEntries) {
  Turns turns;
  std::vector<std::uint32_t> plain;
  for (int entries = pick(0, 30); entries > 0; --entries) {
    const std::uint32_t node =
        plain.empty() || pick(0, 3) == 0 ? pick(0, 3) : plain.back() + pick(0, 1);
    const int slots = pick(1, 2);
    turns.add(node, slots);
    plain.insert(plain.end(), slots, node);
  }
  std::vector<std::uint32_t> kept;
  turns.for_each([&](std::uint32_t node, std::int64_t slots) {
    kept.insert(kept.end(), slots, node);
    return true;
  });
  RC_ASSERT(kept == plain);
}

TEST(Locate, FindsAnAddressHoweverItIsSpelt) {
  NameSet nodes;
  for (const char* name : {"192.0.2.1", "2001:DB8:0::1%eth0", "192.0.2.10"}) nodes.intern(name);
  const auto with = [&](const char* address) {
    return locate(nodes, {"box", [&] { return Names{address}; }});
  };
  EXPECT_EQ(with("192.0.2.10"), Position(2));
  EXPECT_EQ(with("2001:db8::1"), Position(1));
  EXPECT_EQ(with("192.0.2.2"), std::nullopt);
}

PROPERTY(Capture, KeepsAnyBytes) {
  const auto text = [] {
    return pick(0, 1) == 0
               ? *rc::gen::arbitrary<std::string>()
               : *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a \n\t#:-'%~")));
  };
  const Capture capture{.variables = {{"A", text()}, {"null", "null"}},
                        .files = {{text(), text()}},
                        .hostname = text()};
  const std::string yaml = write_capture(capture);
  const Capture read = read_capture(*open_memory(yaml), "capture");
  RC_ASSERT(read.variables == capture.variables && read.files == capture.files &&
            read.hostname == capture.hostname);
}

Count limit_under(const std::map<std::string, std::string>& files,
                  Count (*read)(const std::string&) = cgroup_quota) {
  std::string root = testing::TempDir() + "roster-XXXXXX";
  EXPECT_NE(mkdtemp(root.data()), nullptr);
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  }
  const Count limit = read(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(Cgroup, Version2TakesTheTightestAncestor) {
  std::map<std::string, std::string> files{
      {"/proc/self/cgroup", "0::/job/step\n"},
      {"/proc/self/mountinfo", "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"},
      {"/cg/job/step/cpu.max", "max 100000\n"}};
  EXPECT_EQ(limit_under(files), std::nullopt);
  files["/cg/job/cpu.max"] = "350000 100000\n";
  EXPECT_EQ(limit_under(files), 3);
  files["/cg/job/step/cpu.max"] = "20000 100000\n";
  EXPECT_EQ(limit_under(files), 1);
}

TEST(Cgroup, Version1InAContainer) {
  EXPECT_EQ(limit_under({{"/proc/self/cgroup", "4:cpuset:/x\n3:cpu,cpuacct:/docker/ab\n0::/\n"},
                         {"/proc/self/mountinfo",
                          "31 24 0:27 /docker/ab /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"},
                         {"/cg/cpu/cpu.cfs_quota_us", "200000\n"},
                         {"/cg/cpu/cpu.cfs_period_us", "100000\n"}}),
            2);
}

TEST(Cgroup, Version2MemoryIsTheTightestAncestors) {
  std::map<std::string, std::string> files{
      {"/proc/self/cgroup", "0::/job/step\n"},
      {"/proc/self/mountinfo", "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"},
      {"/cg/job/step/memory.max", "max\n"}};
  EXPECT_EQ(limit_under(files, cgroup_memory), std::nullopt);
  files["/cg/job/memory.max"] = "8589934592\n";
  EXPECT_EQ(limit_under(files, cgroup_memory), 8589934592);
}

TEST(Cgroup, Version1MemoryOfAnAncestorOutsideTheContainer) {
  std::map<std::string, std::string> files{
      {"/proc/self/cgroup", "4:memory:/docker/ab\n"},
      {"/proc/self/mountinfo", "31 24 0:27 /docker/ab /cg ro - cgroup cgroup rw,memory\n"},
      {"/cg/memory.limit_in_bytes", "9223372036854771712\n"}};
  EXPECT_EQ(limit_under(files, cgroup_memory), std::nullopt);
  files["/cg/memory.stat"] = "cache 4096\nhierarchical_memory_limit 1048576\n";
  EXPECT_EQ(limit_under(files, cgroup_memory), 1048576);
}

}  // namespace
}  // namespace roster::test
