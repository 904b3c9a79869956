// Captures of formats 1 and 2 hold the variables that came before the record, and those of format 3
// a record with no tags.
#pragma once

#include "world/capture.hpp"

namespace roster {

// Puts a record in the place of those variables. A task of `roster run` also held a capture of its
// job script, which is returned, since the allocation has to be read from that.
std::optional<Capture> migrate_variables(Capture& capture);

std::string with_tags(std::string_view untagged_record);

}  // namespace roster
