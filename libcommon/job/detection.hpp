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
  std::optional<Candidate> winner;  // also if its job is broken
  Reading reading;                  // the winner's
  Warnings warnings;                // of the choice itself
  std::vector<Attempt> attempts;
  std::vector<Candidate> unasked;

  const char* name() const { return winner->reader->name; }
  // What is wrong, if the winner found its job broken.
  Text fault() const;
};

// Also warns where another scheduler has a different job.
Detection find_allocation(const std::vector<Candidate>& candidates, const Surroundings& around);
Detection find_task(const std::vector<Candidate>& candidates, const Surroundings& around);

// Adds what each reader after the winner would have answered.
void ask_the_rest(Detection& detection, const Surroundings& around);

// Whether a scheduler granted `own`, and not as the job that `other` has.
bool is_another_job(const Detection& own, const Detection& other);

// Why none of the readers found a job.
std::string reasons_of(const Detection& detection);

}  // namespace roster
