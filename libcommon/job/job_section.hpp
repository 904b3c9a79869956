// A reading as a section of the record, and back.
#pragma once

#include "job/detection.hpp"
#include "rankmap/map.hpp"

namespace roster {

// The record's nodes: the counts of each, and the packed map of a launch on them.
struct RecordedNodes {
  Map map;
  std::vector<Sequence> columns;
};

// `blocks` are the ranks of a launch, on the nodes of the whole job.
std::string pack_nodes(const Reading& reading, std::vector<Block> blocks);
RecordedNodes unpack_nodes(std::string_view bytes);

// Without its writer and its nodes.
JobSection section_of(const Detection& scheduler);

// A name is spelt only when one is wanted, so `nodes` must outlive the result.
Detection detection_of(const JobSection& section, const RecordedNodes& nodes);

}  // namespace roster
