// A map as bytes and as text, in both directions.
#include "capi/job.hpp"
#include "capi/map.hpp"
#include "codec/codec.hpp"
#include "report/map_text.hpp"
#include "text/suggest.hpp"

using namespace roster;
using namespace roster::capi;

roster_status roster_map_encode(const roster_map* map, void** bytes, size_t* size) {
  return guarded([&] {
    require(map, bytes, size);
    const std::string packed = encode(map->map);
    *bytes = duplicate(packed);
    *size = packed.size();
  });
}

roster_status roster_map_decode(const void* bytes, size_t size, roster_map** map) {
  return guarded([&] {
    require(bytes, map);
    *map = new roster_map{decode({static_cast<const char*>(bytes), size})};
  });
}

roster_status roster_map_read(roster_job* job, const char* path, unsigned flags, roster_map** map) {
  return guarded([&] {
    require(path, map);
    *map = new roster_map{use_or_bare(job, [&](Job& read) {
      const auto file = read.setup().open_argument(path);
      if ((flags & ROSTER_MAP_FROM_JSON) == 0) return decode_file(*file, path);
      Warnings warnings;
      Map found = read_map_json(*file, path, warnings);
      read.notes().warn(warnings);
      return found;
    })};
  });
}

const char* roster_map_format(int64_t index) {
  return index >= 0 && index < std::ssize(map_formats) ? map_formats[index].data() : nullptr;
}

roster_status roster_map_write(const roster_map* map, roster_job* job, const char* format,
                               const char* host, roster_sink sink, void* data) {
  return guarded([&] {
    require(map);
    const std::size_t chosen =
        format != nullptr ? choose("map format", format, {map_formats.begin(), map_formats.end()})
                          : 0;
    const Position only = host != nullptr ? map->map.find_node(host) : std::nullopt;
    if (host != nullptr && !only) fail(excerpt(host), " is not one of the map's nodes");
    std::optional<Cpus> cpus;
    const auto machine = [&]() -> const Cpus& {
      if (!cpus) cpus = use_or_bare(job, [](Job& read) { return read.world().cpus(); });
      return *cpus;
    };
    write_to(sink, data,
             [&](Writer& out) { write_map(out, map->map, map_formats[chosen], only, machine); });
  });
}
