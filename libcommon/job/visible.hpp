// What the vendors' visible-devices variables leave of a machine's GPUs.
#pragma once

#include <span>

#include "inherit/environment.hpp"

namespace roster {

inline constexpr std::int64_t most_gpus = 4096;

struct Visible {
  std::string variable;  // the innermost: the one to rewrite
  List entries;          // what that one calls each GPU
  List ids;              // what the machine calls it
  Text warning;
};

std::span<const char* const> visibility_variables();

// Those that are set, with their values.
TextMap gpu_variables_in(World& world);
// By the likeliest vendor's variables; 0 if there are none.
std::int64_t count_listed_gpus(const TextMap& variables);

// The vendors that have a variable set, the likeliest first.
List vendors_with_variables(const TextMap& variables);

// Nothing if none of this vendor's variables is set.
std::optional<Visible> visible_gpus(const TextMap& variables, std::string_view vendor);

// The variable that chooses among all of a machine's GPUs.
const char* usual_variable(const Text& vendor);

}  // namespace roster
