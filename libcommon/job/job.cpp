#include "job/job.hpp"

#include "text/strings.hpp"

namespace roster {

Selector& Job::selector() {
  return selector_.get(notes_, [&] { return Selector(parameters()); });
}

Detection Job::detect(int role, const Surroundings& around) {
  const auto candidates = selector().candidates(role, [&](const std::string& name) {
    return around.environment.world().variable(name) != nullptr;
  });
  const Assignment* selection = parameters().assignment(role_key(role));
  const Text wanted =
      selection != nullptr && selection->from_flag ? Text() : setup_.replayed_winner(role);
  const bool missing = wanted && !selector().has_plugin(*wanted);
  notes_.warn(selector().warnings());
  if (missing) {
    fail("the capture was read by the plugin ", excerpt(*wanted), ", which is not in ",
         printable(parameters().plugin_path()), "; add its folder with --mca ",
         extra_plugin_path_key, " FOLDER");
  }
  return (role == ROSTER_ROLE_TASK ? find_task : find_allocation)(candidates, around);
}

Detection& Job::detection(int role) {
  return (role == ROSTER_ROLE_TASK ? launcher_ : scheduler_).get(notes_, [&] {
    Detection found = detect(role, setup_.around(role));
    if (role == ROSTER_ROLE_ALLOCATION && setup_.carries_job()) {
      // A job that a task submits inherits all of that task's variables.
      Detection own = detect(role, setup_.around_task());
      if (is_another_job(own, found)) {
        setup_.drop_carried_job();
        found = std::move(own);
      }
    }
    notes_.warn(found.warnings);
    return found;
  });
}

const Detection& Job::scheduler() {
  const Detection& found = detection(ROSTER_ROLE_ALLOCATION);
  if (!found.winner)
    fail("none of the plugins that may give the allocation found a job", reasons_of(found));
  return found;
}

const Detection& Job::launcher() {
  const Detection& found = detection(ROSTER_ROLE_TASK);
  if (const Text fault = found.fault()) fail(*fault);
  notes_.warn(found.reading.warnings);
  return found;
}

// Ten thousand tasks must not all call one server.
bool Job::may_ask(int role, unsigned flags) {
  const std::string_view choice = parameters().text("ask");
  // A replay runs nothing, and has only the replies that were allowed when it was made.
  if (setup_.replays(role)) return choice != "never" || parameters().assignment("ask") == nullptr;
  if (choice != "auto" || (flags & ROSTER_ASK_LOCALLY) != 0) return choice != "never";
  return notes_.quietly([&] {
    const Reading& task = detection(ROSTER_ROLE_TASK).reading;
    return !task[ROSTER_FACT_RANK].number && task.outcome != ROSTER_BROKEN &&
           !has_trait(ROSTER_TRAIT_LAUNCHED);
  });
}

void Job::inquire(Detection& detection, int fact) {
  const int role = detection.winner->reader->role;
  const Inquiry inquiry{fact, [&](unsigned flags) { return may_ask(role, flags); }};
  for (const roster_reader* reader : Plugin{detection.winner->plugin}.readers()) {
    if (reader->role == ROSTER_ROLE_INQUIRY && std::string_view(reader->name) == detection.name())
      run_inquiry(*reader, setup_.around(role), inquiry, detection.reading);
  }
}

const Reported& Job::use(int role, int fact) {
  Detection& detection = this->detection(role);
  if (detection.reading[fact].askable) inquire(detection, fact);
  const Reported& told = detection.reading[fact];
  if (told.error) fail(detection.name(), ": ", *told.error);
  notes_.warn(told.warnings);
  if (told.number || told.text || !told.source.empty())
    notes_.cite(told.source.empty() ? detection.name() : cat(detection.name(), ": ", told.source));
  return told;
}

const Reported& Job::reported(int fact) {
  const Detection& found = scheduler();
  const Reported& told = use(ROSTER_ROLE_ALLOCATION, fact);
  // The reader may have stopped before it came to this fact.
  if (const Text fault = found.fault(); fault && !told.number && !told.text) warn(*fault);
  return told;
}

const Reported& Job::reported_of_task(int fact) {
  static const Reported nothing;
  const Detection& found = launcher();
  return found.reading[ROSTER_FACT_RANK].number ? use(ROSTER_ROLE_TASK, fact) : nothing;
}

const Allocation& Job::allocation() {
  return allocation_.get(notes_, [&] {
    const Detection& found = scheduler();
    notes_.cite(found.name());
    reported(ROSTER_FACT_NODES);
    if (!found.fault()) notes_.warn(found.reading.warnings);
    return Allocation(found.reading, setup_);
  });
}

const NodeTable& Job::readable_nodes() {
  if (const Text fault = scheduler().fault()) fail(*fault);
  return allocation().nodes();
}

const NodeTable& Job::nodes() {
  if (notes_.quietly([&] { return readable_nodes().empty(); })) {
    const Reading& reading = scheduler().reading;
    Warnings reasons = reading[ROSTER_FACT_NODES].warnings;
    reasons.insert(reasons.end(), reading.warnings.begin(), reading.warnings.end());
    fail(scheduler().name(), ": the job's nodes are not known. ", join(reasons, "; "));
  }
  return readable_nodes();
}

std::vector<Attempt> Job::attempts(bool all) {
  if (all) {
    selector().all_plugins();
    or_unknown(*this, [&] { return &detection(ROSTER_ROLE_ALLOCATION); });
    if (Detection* task = or_unknown(*this, [&] { return &detection(ROSTER_ROLE_TASK); }))
      ask_the_rest(*task, setup_.around_task());
  }
  std::vector<Attempt> attempts;
  for (const Detection* found : {scheduler_.result(), launcher_.result()}) {
    if (found != nullptr)
      attempts.insert(attempts.end(), found->attempts.begin(), found->attempts.end());
  }
  return attempts;
}

TextMap Job::winners() {
  TextMap winners;
  for (const Detection* found : {scheduler_.result(), launcher_.result()}) {
    if (found != nullptr && found->winner)
      winners[role_key(found->winner->reader->role)] = found->winner->plugin->name;
  }
  return winners;
}

void Job::issue_or_refuse(const Remarks& remarks) {
  if (!remarks.warnings.empty() && parameters().is_on("strict"))
    fail(join(remarks.warnings, "; "), " (an error, since the parameter strict is set)");
  notes_.repeat(remarks);
}

}  // namespace roster
