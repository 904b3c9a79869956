// The first section of a packed map: the node names.
#pragma once

#include "rankmap/map.hpp"

namespace roster {

// The smaller of a model of the names' numeric fields, and zlib.
std::string pack_names(const HostList& names);

// Takes the section off the front of `bytes`.
std::unique_ptr<NodeNames> unpack_names(std::string_view& bytes);

}  // namespace roster
