// Chooses among the plugins' readers, by the parameters `ras` and `launcher` and by priority.
#pragma once

#include "job/reading.hpp"
#include "mca/loader.hpp"

namespace roster {

// What became of one reader.
struct Attempt {
  std::string role;  // "ras" or "launcher"
  std::string name;
  std::string plugin;
  std::int64_t priority = 0;
  std::string outcome;  // "won", "lost", "not mine", "broken", "excluded" or "not asked"
  std::string reason;
};

class Selector {
 public:
  // Opens only the plugins that `ras` names, unless a parameter belongs to another.
  Selector(Parameters& parameters, Warnings& warnings);

  // An Error if the job is broken, or if no reader that may answer has one.
  Reading read_allocation(const Surroundings& surroundings);
  // With `ask_all`, also says of each reader after the winner what it would have answered.
  Task read_task(const Surroundings& surroundings, bool ask_all);

  const std::vector<Plugin>& all_plugins();
  const std::vector<Attempt>& attempts() const { return attempts_; }

 private:
  struct Filter;
  struct Candidate;

  // Without a world, no plugin is left asleep.
  Filter load_for(const char* role, World* world);
  void declare_new_plugins();
  std::vector<Candidate> candidates(int role, World& world);
  void note(const Candidate& candidate, std::string outcome, std::string reason);
  std::optional<Reading> first_answer(std::vector<Candidate>& waiting,
                                      const Surroundings& surroundings);
  std::optional<Reading> ask_loser(const Candidate& loser, const Surroundings& surroundings);

  Parameters& parameters_;
  Warnings& warnings_;
  Loader loader_;
  std::size_t declared_plugins_ = 0;
  std::vector<Attempt> attempts_;
  std::string winner_;
};

}  // namespace roster
