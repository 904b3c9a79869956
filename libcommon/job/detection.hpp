// Asks a role's readers in turn until one has the job, and keeps what became of each.
#pragma once

#include "job/reading.hpp"
#include "mca/selection.hpp"

namespace roster {

struct Attempt {
  Candidate candidate;
  const char* outcome;  // "won", "lost", "not mine", "broken", "excluded" or "not asked"
  std::string reason;
};

struct Detection {
  std::optional<Candidate> winner;  // also if its job is broken; a recorded job may have none
  std::string plugin;               // the names of the winner's plugin and reader
  std::string name;
  Reading reading;
  Warnings warnings;  // of the choice itself
  std::vector<Attempt> attempts;
  std::vector<Candidate> unasked;

  // What is wrong, if the winner found its job broken.
  Text fault() const;
};

// Also warns where another scheduler has a different job.
Detection find_allocation(const std::vector<Candidate>& candidates, const Surroundings& around);
Detection find_task(const std::vector<Candidate>& candidates, const Surroundings& around);

// The first reader that has a job, or the first that a scheduler granted, with no nodes.
Detection glance(const std::vector<Candidate>& candidates, const Surroundings& around,
                 bool only_granted);

// Adds what each reader after the winner would have answered.
void ask_the_rest(Detection& detection, const Surroundings& around);

// Why none of the readers found a job.
std::string reasons_of(const Detection& detection);

}  // namespace roster
