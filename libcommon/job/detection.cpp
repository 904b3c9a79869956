#include "job/detection.hpp"

#include <utility>

namespace roster {
namespace {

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

Detection first_answer(const std::vector<Candidate>& candidates, const Surroundings& around) {
  Detection detection;
  for (const Candidate& candidate : candidates) {
    const auto note = [&](const char* outcome, const std::string& reason) {
      detection.attempts.push_back({candidate, outcome, reason});
    };
    if (candidate.excluded) {
      note("excluded", cat("by the parameter ", role_key(candidate.reader->role)));
    } else if (detection.fault()) {
      note("not asked", cat(detection.name, " found its job broken"));
    } else if (detection.winner) {
      detection.unasked.push_back(candidate);
    } else if (Reading reading = run_reader(*candidate.reader, around, candidate.named);
               reading.outcome == ROSTER_NOT_MINE) {
      note("not mine", reading.explanation);
      detection.warnings.insert(detection.warnings.end(), reading.warnings.begin(),
                                reading.warnings.end());
    } else {
      const bool no_task =
          candidate.reader->role == ROSTER_ROLE_TASK && !reading[ROSTER_FACT_RANK].number;
      const char* why =
          no_task ? "its job runs here, outside any task" : "the first to find its job";
      reading.outcome == ROSTER_READ ? note("won", why) : note("broken", reading.explanation);
      detection.winner = candidate;
      detection.plugin = candidate.plugin->name;
      detection.name = candidate.reader->name;
      detection.reading = std::move(reading);
    }
  }
  return detection;
}

// A loser's faults and warnings are not this job's.
Reading ask_loser(Detection& detection, const Candidate& loser, const Surroundings& around) {
  Reading reading = run_reader(*loser.reader, around, loser.named);
  if (reading.outcome == ROSTER_NOT_MINE) {
    detection.attempts.push_back({loser, "not mine", reading.explanation});
  } else {
    const bool broken = reading.outcome == ROSTER_BROKEN;
    detection.attempts.push_back(
        {loser, "lost",
         cat("to ", detection.name, ", which comes first by priority",
             broken ? "; and its job is broken: " + reading.explanation : "")});
  }
  return reading;
}

}  // namespace

Text Detection::fault() const {
  if (reading.outcome != ROSTER_BROKEN) return std::nullopt;
  return cat(name, ": ", reading.explanation);
}

Detection find_allocation(const std::vector<Candidate>& candidates, const Surroundings& around) {
  Detection detection = first_answer(candidates, around);
  // The environment cannot prove which of two jobs is the inner one, so the user is told.
  for (const Candidate& loser : std::exchange(detection.unasked, {})) {
    if (loser.priority <= 0 || !detection.reading.is_granted()) {
      detection.attempts.push_back(
          {loser, "not asked", cat(detection.name, " comes first by priority")});
    } else if (const Reading other = ask_loser(detection, loser, around);
               other.outcome == ROSTER_READ && other.is_granted() &&
               !other.has(ROSTER_TRAIT_PLATFORM) && !detection.reading.has(ROSTER_TRAIT_PLATFORM) &&
               !same_job(detection.reading, other)) {
      detection.warnings.push_back(cat("variables of both ", detection.name, " and ",
                                       loser.reader->name, " are set; using ", detection.name,
                                       ". Choose with --mca ras NAME or ROSTER_MCA_ras"));
    }
  }
  return detection;
}

Detection find_task(const std::vector<Candidate>& candidates, const Surroundings& around) {
  return first_answer(candidates, around);
}

void ask_the_rest(Detection& detection, const Surroundings& around) {
  for (auto& left = detection.unasked; !left.empty(); left.erase(left.begin()))
    ask_loser(detection, left.front(), around);
}

Detection glance(const std::vector<Candidate>& candidates, const Surroundings& around,
                 bool only_granted) {
  for (const Candidate& candidate : candidates) {
    if (candidate.excluded) continue;
    Reading reading = run_reader(*candidate.reader, around, candidate.named, Extent::glance);
    if (reading.outcome != ROSTER_NOT_MINE && (!only_granted || reading.is_granted()))
      return {candidate, candidate.plugin->name, candidate.reader->name, std::move(reading)};
  }
  return {};
}

std::string reasons_of(const Detection& detection) {
  std::string reasons;
  for (const Attempt& attempt : detection.attempts) {
    if (!attempt.candidate.excluded)
      reasons += cat("; ", attempt.candidate.reader->name, ": ", attempt.reason);
  }
  return reasons;
}

}  // namespace roster
