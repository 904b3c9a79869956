// A map as text, for people and launchers, and back from JSON.
#pragma once

#include <array>

#include "rankmap/map.hpp"
#include "text/source.hpp"
#include "text/values.hpp"
#include "text/writer.hpp"
#include "topology/cpus.hpp"

namespace roster {

inline constexpr std::array<std::string_view, 4> map_formats{"table", "json", "seq", "rankfile"};

// Writes every rank in one of those formats, or only those on one node. Any Error comes before the
// first byte. A rankfile counts cores, not CPUs, so `cpus` is called for that format alone.
void write_map(Writer& out, const Map& map, std::string_view format, Position only,
               const std::function<const Cpus&()>& cpus);

// Reads what the format "json" writes.
Map read_map_json(Source& source, std::string_view path, Warnings& warnings);

}  // namespace roster
