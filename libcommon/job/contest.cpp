#include "job/contest.hpp"

#include <utility>

namespace roster {
namespace {

bool is_granted(const Reading& reading) {
  return !reading.has(ROSTER_TRAIT_DECLARED | ROSTER_TRAIT_NO_SCHEDULER);
}

const Text& shared_id(const Reading& reading) {
  const Text& brief = reading.text(ROSTER_FACT_SHORT_JOB_ID);
  return brief ? brief : reading.text(ROSTER_FACT_JOB_ID);
}

bool same_job(const Reading& a, const Reading& b) {
  const Text& id = a.text(ROSTER_FACT_JOB_ID);
  if (id && (id == b.text(ROSTER_FACT_JOB_ID) || shared_id(a) == shared_id(b))) return true;
  if (a.nodes.size() != b.nodes.size()) return false;
  HostMatcher matcher;
  for (const std::string_view name : b.nodes.names().list()) {
    if (!matcher.find(a.nodes.names(), name)) return false;
  }
  return true;
}

Contest first_answer(const std::vector<Candidate>& candidates, const Surroundings& around) {
  Contest contest;
  for (const Candidate& candidate : candidates) {
    const auto note = [&](const char* outcome, const std::string& reason) {
      contest.attempts.push_back({candidate, outcome, reason});
    };
    if (candidate.excluded) {
      note("excluded", cat("by the parameter ", role_key(candidate.reader->role)));
    } else if (contest.fault()) {
      note("not asked", cat(contest.name(), " found its job broken"));
    } else if (contest.winner) {
      contest.unasked.push_back(candidate);
    } else if (Reading reading = run_reader(*candidate.reader, around, candidate.named);
               reading.outcome == ROSTER_NOT_MINE) {
      note("not mine", reading.explanation);
      contest.warnings.insert(contest.warnings.end(), reading.warnings.begin(),
                              reading.warnings.end());
    } else {
      const bool no_task =
          candidate.reader->role == ROSTER_ROLE_TASK && !reading[ROSTER_FACT_RANK].number;
      const char* why =
          no_task ? "its job runs here, outside any task" : "the first to find its job";
      reading.outcome == ROSTER_READ ? note("won", why) : note("broken", reading.explanation);
      contest.winner = candidate;
      contest.reading = std::move(reading);
    }
  }
  return contest;
}

// A loser's faults and warnings are not this job's.
Reading ask_loser(Contest& contest, const Candidate& loser, const Surroundings& around) {
  Reading reading = run_reader(*loser.reader, around, loser.named);
  if (reading.outcome == ROSTER_NOT_MINE) {
    contest.attempts.push_back({loser, "not mine", reading.explanation});
  } else {
    const bool broken = reading.outcome == ROSTER_BROKEN;
    contest.attempts.push_back(
        {loser, "lost",
         cat("to ", contest.name(), ", which comes first by priority",
             broken ? "; and its job is broken: " + reading.explanation : "")});
  }
  return reading;
}

}  // namespace

Text Contest::fault() const {
  if (reading.outcome != ROSTER_BROKEN) return std::nullopt;
  return cat(name(), ": ", reading.explanation);
}

Contest find_allocation(const std::vector<Candidate>& candidates, const Surroundings& around) {
  Contest contest = first_answer(candidates, around);
  // The environment cannot prove which of two jobs is the inner one, so the user is told.
  for (const Candidate& loser : std::exchange(contest.unasked, {})) {
    if (loser.priority <= 0 || !is_granted(contest.reading)) {
      contest.attempts.push_back(
          {loser, "not asked", cat(contest.name(), " comes first by priority")});
    } else if (const Reading other = ask_loser(contest, loser, around);
               other.outcome == ROSTER_READ && is_granted(other) &&
               !same_job(contest.reading, other)) {
      contest.warnings.push_back(cat("variables of both ", contest.name(), " and ",
                                     loser.reader->name, " are set; using ", contest.name(),
                                     ". Choose with --mca ras NAME or ROSTER_MCA_ras"));
    }
  }
  return contest;
}

Contest find_task(const std::vector<Candidate>& candidates, const Surroundings& around) {
  return first_answer(candidates, around);
}

void ask_the_rest(Contest& contest, const Surroundings& around) {
  for (auto& left = contest.unasked; !left.empty(); left.erase(left.begin()))
    ask_loser(contest, left.front(), around);
}

bool is_another_job(const Contest& own, const Contest& other) {
  if (!own.winner || !is_granted(own.reading)) return false;
  if (!other.winner || own.winner->plugin != other.winner->plugin) return true;
  const Text& id = own.reading.text(ROSTER_FACT_JOB_ID);
  return id && id != other.reading.text(ROSTER_FACT_JOB_ID);
}

std::string reasons_of(const Contest& contest) {
  std::string reasons;
  for (const Attempt& attempt : contest.attempts) {
    if (!attempt.candidate.excluded)
      reasons += cat("; ", attempt.candidate.reader->name, ": ", attempt.reason);
  }
  return reasons;
}

}  // namespace roster
