// Which of the plugins' readers may answer, and in which order: by the parameters `ras` and
// `launcher`, and by priority.
#pragma once

#include "mca/loader.hpp"
#include "mca/parameters.hpp"

namespace roster {

// The parameter that selects among a role's readers: "ras" or "launcher".
const char* role_key(int role);

struct Candidate {
  const roster_reader* reader;
  const roster_plugin* plugin;
  std::int64_t priority;
  bool named;     // by the role's parameter
  bool excluded;  // by the same
};

class Selector {
 public:
  // Opens only the plugins that `ras` names, unless a parameter belongs to another.
  explicit Selector(Parameters& parameters);

  // The highest priority first. `is_set` spares the loading of other schedulers' plugins.
  std::vector<Candidate> candidates(int role, const IsSet& is_set);

  // With `is_set`, it loads no more than those that wake on a name for which that holds.
  const std::vector<Plugin>& all_plugins(const IsSet& is_set = nullptr);
  const std::vector<Plugin>& loaded_plugins() const { return loader_.plugins(); }
  // Loads the others only if it is not loaded yet.
  bool has_plugin(std::string_view name);
  // Of plugins that were skipped, and of names and parameters that none of them knows.
  const Warnings& warnings() const { return warnings_; }

 private:
  struct Filter;

  // Loads the plugins that the role's parameter allows; with no `is_set`, every one of those.
  Filter load_for(const char* role, const IsSet& is_set);
  void declare_new_plugins();

  Parameters& parameters_;
  Warnings warnings_;
  Loader loader_;
  std::size_t declared_plugins_ = 0;
};

}  // namespace roster
