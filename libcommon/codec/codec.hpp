// The packed map. docs/packed-map.md specifies the bytes.
#pragma once

#include "rankmap/map.hpp"
#include "text/source.hpp"

namespace roster {

std::string encode(const Map& map);

// Refuses bytes that are cut off, damaged or of a newer version.
Map decode(std::string_view bytes);

// Looks at the first bytes before it reads the rest.
Map decode_file(Source& source, std::string_view path);

}  // namespace roster
