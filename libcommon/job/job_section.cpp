#include "job/job_section.hpp"

#include "codec/codec.hpp"
#include "codec/section.hpp"

namespace roster {
namespace {

// Each has a value for the first so many nodes, or for each run of turns.
enum Columns : std::uint8_t {
  cores,
  gpus,
  task_cores,
  max_slots,
  memory,
  turn_first_node,
  turn_nodes,
  turn_slots,
  column_count
};
constexpr std::int64_t unknown = -1;

Sequence sequence_of(const Column& column) {
  Sequence values;
  for (std::size_t node = 0; node < column.size(); ++node)
    values.push(column[node].value_or(unknown));
  return values;
}

Column column_of(const Sequence& values) {
  Column column;
  Sequence::Cursor cursor(values);
  for (std::int64_t node = 0; node < values.size(); ++node) {
    if (const std::int64_t value = cursor.next(); value != unknown) column.set(node, value);
  }
  return column;
}

Turns turns_of(const RecordedNodes& nodes) {
  const auto& columns = nodes.columns;
  if (columns[turn_nodes].size() != columns[turn_first_node].size() ||
      columns[turn_slots].size() != columns[turn_first_node].size())
    refuse_damage("its turns are cut off");
  Turns turns;
  for (std::int64_t run = 0; run < columns[turn_nodes].size(); ++run) {
    const std::int64_t first = columns[turn_first_node][run];
    const std::int64_t count = columns[turn_nodes][run];
    const std::int64_t slots = columns[turn_slots][run];
    if (first < 0 || count < 1 || first + count > nodes.map.slots.size() || slots < 1)
      refuse_damage("a turn is out of range");
    turns.add_run({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count),
                   static_cast<std::uint32_t>(slots)});
  }
  return turns;
}

}  // namespace

std::string pack_nodes(const Reading& reading, std::vector<Block> blocks) {
  const NodeTable& nodes = reading.nodes;
  std::vector<Sequence> columns(column_count);
  columns[cores] = sequence_of(reading.cores);
  columns[gpus] = sequence_of(reading.gpus);
  columns[task_cores] = sequence_of(reading.task_cores);
  columns[max_slots] = sequence_of(nodes.max_slots);
  columns[memory] = Sequence(reading.memory);
  for (const Turns::Run& run : nodes.turns.runs()) {
    columns[turn_first_node].push(run.first_node);
    columns[turn_nodes].push(run.nodes);
    columns[turn_slots].push(run.slots);
  }
  SectionWriter section;
  for (const Sequence& column : columns) {
    section.number(column.size());
    section.sequence(column);
  }

  Sequence slots;
  for (std::size_t node = 0; node < nodes.size(); ++node) slots.push(nodes.slots(node));
  Map map;
  map.set_nodes(nodes.names(), std::move(slots));
  for (const Block& block : blocks)
    map.labels.resize(std::max<std::size_t>(map.labels.size(), block.context + 1));
  map.blocks = std::move(blocks);
  return std::move(section).finish().value_or("") + encode(map);
}

RecordedNodes unpack_nodes(std::string_view bytes) {
  RecordedNodes nodes;
  SectionReader section(bytes);
  for (int column = 0; column < column_count; ++column) {
    const std::int64_t count = section.number(0, column > memory ? max_blocks : max_nodes);
    nodes.columns.push_back(
        section.sequence(count, unknown, column == memory ? max_coded : max_ranks));
  }
  nodes.map = decode(section.finish());
  return nodes;
}

JobSection section_of(const Detection& scheduler) {
  JobSection section{.plugin = scheduler.plugin,
                     .scheduler = scheduler.name,
                     .facts = scheduler.reading.facts,
                     .warnings = scheduler.reading.warnings};
  std::erase_if(section.facts, [](const auto& entry) {
    const auto& [fact, said] = entry;
    return fact == ROSTER_FACT_ENCLOSING_NODES ||
           !(said.number || said.text || said.error || said.askable || !said.warnings.empty() ||
             !said.source.empty());
  });
  return section;
}

Detection detection_of(const JobSection& section, const RecordedNodes& nodes) {
  Detection found{.plugin = section.plugin, .name = section.scheduler};
  Reading& reading = found.reading;
  reading.outcome = ROSTER_READ;
  reading.facts = section.facts;
  reading.warnings = section.warnings;
  for (const auto& [fact, said] : reading.facts) {
    if (said.number) check_fact(static_cast<int>(fact), *said.number);
  }

  reading.nodes = NodeTable([&names = *nodes.map.names] { return set_of(names.list()); });
  Sequence::Cursor slots(nodes.map.slots);
  for (std::int64_t left = nodes.map.slots.size(); left > 0; --left)
    reading.nodes.add_unnamed(slots.next());
  reading.nodes.turns = turns_of(nodes);
  reading.nodes.max_slots = column_of(nodes.columns[max_slots]);
  reading.cores = column_of(nodes.columns[cores]);
  reading.gpus = column_of(nodes.columns[gpus]);
  reading.task_cores = column_of(nodes.columns[task_cores]);
  reading.memory = nodes.columns[memory].values();
  return found;
}

}  // namespace roster
