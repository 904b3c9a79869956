#include "codec/codec.hpp"

#include <zlib.h>

#include <algorithm>

#include "codec/names.hpp"
#include "codec/section.hpp"
#include "text/limits.hpp"

namespace roster {
namespace {

constexpr std::string_view magic = "\x89RMP";
// A map with no weave is written as version 1, which every release reads.
constexpr unsigned char newest_version = 2;
constexpr std::size_t checksum_bytes = 4;
// Stands for as many ranks as the block's first node has slots, so that they are not told twice.
constexpr std::int32_t as_slots = 0;

std::string checksum(std::string_view bytes) {
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {static_cast<char>(sum), static_cast<char>(sum >> 8), static_cast<char>(sum >> 16),
          static_cast<char>(sum >> 24)};
}

struct BlockColumn {
  std::int32_t Block::* member;
  std::int64_t least;
};

constexpr std::array<BlockColumn, 10> block_columns{{{&Block::first_node, 0},
                                                     {&Block::nodes, 1},
                                                     {&Block::node_step, -max_nodes},
                                                     {&Block::per_node, as_slots},
                                                     {&Block::rounds, 1},
                                                     {&Block::context, 0},
                                                     {&Block::first_local_rank, 0},
                                                     {&Block::among_jobs_shift, -max_ranks},
                                                     {&Block::first_binding, unbound},
                                                     {&Block::woven_after, 0}}};

std::span<const BlockColumn> columns_of(int version) {
  return std::span(block_columns).first(version == 1 ? 9 : 10);
}

void write_texts(SectionWriter& section, const std::vector<std::string>& texts) {
  section.number(std::ssize(texts));
  for (const std::string& text : texts) section.text(text);
}

std::vector<std::string> read_texts(SectionReader& section) {
  std::vector<std::string> texts;
  for (auto left = section.number(0, max_texts); left > 0; --left) {
    if (texts.emplace_back(section.text()).find('\0') != std::string::npos)
      refuse_damage("a text holds a NUL");
  }
  return texts;
}

void write_blocks(SectionWriter& section, const Map& map, int version) {
  section.number(std::ssize(map.blocks));
  std::vector<std::int64_t> values(map.blocks.size());
  for (const BlockColumn& column : columns_of(version)) {
    std::transform(map.blocks.begin(), map.blocks.end(), values.begin(), [&](const Block& block) {
      const bool full =
          column.member == &Block::per_node && block.per_node == map.slots[block.first_node];
      return full ? as_slots : block.*column.member;
    });
    RunModel model;
    section.sequence(values, model);
  }
}

void check_block(const Block& block, const Map& map, std::int64_t ranks_before) {
  const std::int64_t last_node =
      block.first_node + std::int64_t{block.node_step} * (block.nodes - 1);
  const std::int64_t on_node = std::int64_t{block.per_node} * block.rounds;
  const bool fits = last_node >= 0 && last_node < map.slots.size() && block.per_node > 0 &&
                    (block.nodes == 1) == (block.node_step == 0) &&
                    block.first_local_rank + on_node - 1 <= max_ranks &&
                    on_node * block.nodes <= max_ranks - ranks_before &&
                    block.context < std::ssize(map.labels) &&
                    (block.first_binding == unbound || !map.cpu_lists.empty());
  const bool weaves =
      block.woven_after == 0 || (!map.blocks.empty() && map.blocks.back().rounds == block.rounds &&
                                 map.blocks.back().woven_after == block.woven_after - 1);
  if (!fits || !weaves) refuse_damage("a block of ranks is out of range");
}

void read_blocks(SectionReader& section, Map& map, int version) {
  const std::int64_t count = section.number(0, max_blocks);
  std::vector<Sequence> columns;
  columns.reserve(block_columns.size());
  for (const BlockColumn& column : columns_of(version)) {
    const bool is_node = column.member == &Block::first_node;
    columns.push_back(
        section.sequence(count, column.least, is_node ? map.slots.size() - 1 : max_ranks));
  }
  std::vector<Sequence::Cursor> cursors(columns.begin(), columns.end());
  for (std::int64_t i = 0, ranks = 0; i < count; ++i) {
    Block block;
    for (std::size_t c = 0; c < cursors.size(); ++c) {
      block.*block_columns[c].member = static_cast<std::int32_t>(cursors[c].next());
    }
    if (block.per_node == as_slots)
      block.per_node = static_cast<std::int32_t>(map.slots[block.first_node]);
    check_block(block, map, ranks);
    ranks += block.size();
    map.blocks.push_back(block);
  }
  number_ranks(map.blocks);
}

void check_magic(std::string_view start) {
  if (start.empty() || !magic.starts_with(start.substr(0, magic.size()))) {
    fail("this is no packed map; make one with `roster encode`");
  }
}

}  // namespace

std::string encode(const Map& map) {
  SectionWriter section;
  write_texts(section, map.labels);
  write_texts(section, map.architectures);
  write_texts(section, map.cpu_lists);
  section.number(map.head ? *map.head + 1 : 0);
  for (const Sequence* column :
       {&map.slots, &map.daemons, &map.architecture_ids, &map.other_ranks}) {
    section.sequence(*column);
  }
  const bool woven = std::any_of(map.blocks.begin(), map.blocks.end(),
                                 [](const Block& block) { return block.woven_after > 0; });
  const int version = woven ? newest_version : 1;
  write_blocks(section, map, version);

  std::string bytes = cat(magic, static_cast<char>(version), pack_names(map.names->list()),
                          std::move(section).finish().value_or(""));
  return bytes += checksum(bytes);
}

Map decode(std::string_view bytes) {
  check_magic(bytes);
  if (bytes.size() < magic.size() + 1 + checksum_bytes) fail("the packed map is cut off");
  const int version = static_cast<unsigned char>(bytes[magic.size()]);
  if (version < 1 || version > newest_version) {
    fail("the packed map has version ", version, " and this roster reads up to version ",
         int{newest_version}, "; it is damaged, or needs a newer roster");
  }
  std::string_view body = bytes.substr(0, bytes.size() - checksum_bytes);
  if (checksum(body) != bytes.substr(body.size())) {
    fail("the packed map is damaged or cut off: its checksum does not match");
  }
  body.remove_prefix(magic.size() + 1);

  Map map;
  map.names = unpack_names(body);
  const auto nodes = static_cast<std::int64_t>(map.names->size());
  SectionReader section(body);
  map.labels = read_texts(section);
  map.architectures = read_texts(section);
  map.cpu_lists = read_texts(section);
  if (!std::all_of(map.cpu_lists.begin(), map.cpu_lists.end(), is_cpu_list))
    refuse_damage("a CPU list is malformed");
  if (const std::int64_t head = section.number(0, nodes); head > 0) map.head = head - 1;
  map.slots = section.sequence(nodes, 0, max_ranks);
  map.daemons = section.sequence(nodes, no_daemon, max_daemon);
  map.architecture_ids =
      section.sequence(nodes, no_architecture, std::ssize(map.architectures) - 1);
  map.other_ranks = section.sequence(nodes, 0, max_ranks);
  read_blocks(section, map, version);
  if (!section.finish().empty()) refuse_damage("it has bytes left over");
  return map;
}

Map decode_file(Source& source, std::string_view path) {
  std::string bytes(magic.size(), '\0');
  bytes.resize(source.read(bytes.data(), bytes.size()));
  within(file_label(path), [&] { check_magic(bytes); });
  bytes += read_all(source, path);
  return within(file_label(path), [&] { return decode(bytes); });
}

}  // namespace roster
