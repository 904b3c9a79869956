// What the vendors' visible-devices variables leave of a machine's GPUs.
#pragma once

#include <span>

#include "job/host_gpus.hpp"

namespace roster {

struct Visible {
  std::string variable;  // the innermost: the one to rewrite
  List entries;          // what that one calls each GPU
  List ids;              // what the machine calls it
  Text warning;
  bool is_unapplied = false;  // the runtime sees more until `variable` is set to the entries
};

std::span<const char* const> visibility_variables();

// Those that are set, with their values.
TextMap gpu_variables_in(World& world);
// By the likeliest vendor's variables; 0 if there are none.
std::int64_t count_listed_gpus(const TextMap& variables);

// The vendors that have a variable set, the likeliest first.
List vendors_with_variables(const TextMap& variables);

// Nothing if none of this vendor's variables is set. A `host` that is checked ends the list at the
// first entry that it lacks.
std::optional<Visible> visible_gpus(const TextMap& variables, std::string_view vendor,
                                    const HostGpus& host = {});

inline bool is_mig_instance(std::string_view entry) { return entry.starts_with("MIG-"); }

// The variable that chooses among all of a machine's GPUs.
const char* usual_variable(const Text& vendor);

}  // namespace roster
