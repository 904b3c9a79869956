#pragma once

#include "codec/name_model.hpp"
#include "rankmap/map.hpp"

namespace roster {

// Answers for one name straight from the model, so that a daemon never spells out the machine.
std::unique_ptr<NodeNames> modelled_names(NameModel model);

}  // namespace roster
