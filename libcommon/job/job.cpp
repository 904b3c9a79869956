#include "job/job.hpp"

#include "job/reshape.hpp"
#include "text/strings.hpp"

namespace roster {

Selector& Job::selector() {
  return selector_.get(notes_, [&] { return Selector(parameters()); });
}

std::vector<Candidate> Job::candidates(int role) {
  World& world = setup_.around(role).environment.world();
  auto found = selector().candidates(
      role, [&](const std::string& name) { return world.variable(name) != nullptr; });
  const Assignment* selection = parameters().assignment(role_key(role));
  const Text wanted =
      selection != nullptr && selection->from_flag ? Text() : setup_.replayed_winner(role);
  const bool missing = wanted && !selector().has_plugin(*wanted);
  notes_.warn(selector().warnings());
  if (missing) {
    fail("the capture was read by the plugin ", excerpt(*wanted), ", which is not in ",
         printable(parameters().plugin_path()), "; add its directory with --mca ",
         extra_plugin_path_key, " DIRECTORY");
  }
  return found;
}

Detection& Job::live_scheduler() {
  return live_scheduler_.get(notes_, [&] {
    Detection found =
        find_allocation(candidates(ROSTER_ROLE_ALLOCATION), setup_.around_allocation());
    notes_.warn(found.warnings);
    return found;
  });
}

Detection& Job::live_launcher() {
  return live_launcher_.get(notes_, [&] {
    Detection found = find_task(candidates(ROSTER_ROLE_TASK), setup_.around_task());
    notes_.warn(found.warnings);
    return found;
  });
}

Detection& Job::glance_at_scheduler() {
  return glance_.get(notes_, [&] {
    return glance(candidates(ROSTER_ROLE_ALLOCATION), setup_.around_allocation(), false);
  });
}

Detection Job::glance_at_granted_job() {
  return glance(candidates(ROSTER_ROLE_ALLOCATION), setup_.around_allocation(), true);
}

Reading Job::read_launcher(std::string_view name) {
  const Detection& winner = live_launcher();
  for (const Candidate& candidate : winner.unasked) {
    if (candidate.reader->name != name) continue;
    Reading named = run_reader(*candidate.reader, setup_.around_task(), true);
    if (named.outcome == ROSTER_READ) return named;
  }
  return winner.reading;
}

const Inheritance& Job::inheritance() {
  return inheritance_.get(notes_, [&] { return find_inheritance(*this); });
}

// Most processes have none, and need not work out who they are.
const Record& Job::record() {
  static const Record none;
  const auto is_set = [](Environment& environment) {
    return environment.world().variable(record_variable) != nullptr;
  };
  const bool has_one = is_set(environment()) || is_set(setup_.around_allocation().environment);
  return has_one || setup_.is_arriving() ? inheritance().record : none;
}

// A part always divides the whole job, also inside a step.
Detection& Job::chosen_scheduler() {
  const bool in_part = !parts_in_force(*this).empty();
  if (const auto& section = record().job; section && (in_part || !is_in_later_step(*this))) {
    return whole_job_.get(notes_, [&] {
      Detection found =
          within(record_variable, [&] { return detection_of(*section, *inheritance().nodes); });
      // The plugin can still be asked for what the record lacks.
      if (const Detection* own = glance_.result(); own != nullptr && own->name == found.name)
        found.winner = own->winner;
      return found;
    });
  }
  Detection& live = live_scheduler();
  const bool is_step = in_part && live.reading[ROSTER_FACT_ENCLOSING_NODES].number;
  if (!live.winner || (!is_step && !is_script_)) return live;
  return whole_job_.get(notes_, [&] {
    return Detection{
        .winner = live.winner,
        .plugin = live.plugin,
        .name = live.name,
        .reading = run_reader(*live.winner->reader, setup_.around_allocation(), live.winner->named,
                              is_script_ ? Extent::scripts : Extent::whole_job)};
  });
}

Detection& Job::chosen_launcher() {
  if (is_script_) return recorded_launcher_.get(notes_, [] { return Detection(); });
  const auto& task = record().task;
  if (!task && (inheritance_.result() == nullptr || !inheritance().has_stale_task))
    return live_launcher();
  return recorded_launcher_.get(notes_, [&] {
    if (!task) return Detection();
    for (const auto& [fact, said] : task->facts) {
      if (said.number) check_fact(static_cast<int>(fact), *said.number);
    }
    Detection found{.name = task->launcher, .reading = {ROSTER_READ}};
    found.reading.facts = task->facts;
    check_task(found.reading);
    return found;
  });
}

Detection& Job::detection(int role) {
  return role == ROSTER_ROLE_TASK ? chosen_launcher() : chosen_scheduler();
}

const Detection& Job::scheduler() {
  const Detection& found = chosen_scheduler();
  if (found.name.empty())
    fail("none of the plugins that may give the allocation found a job", reasons_of(found));
  return found;
}

const Detection& Job::launcher() {
  const Detection& found = chosen_launcher();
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
    const Reading& task = chosen_launcher().reading;
    return !task[ROSTER_FACT_RANK].number && task.outcome != ROSTER_BROKEN &&
           !has_trait(ROSTER_TRAIT_LAUNCHED);
  });
}

void Job::inquire(Detection& detection, int role, int fact) {
  if (!detection.winner) return;
  const Inquiry inquiry{fact, [&](unsigned flags) { return may_ask(role, flags); }};
  for (const roster_reader* reader : Plugin{detection.winner->plugin}.readers()) {
    if (reader->role == ROSTER_ROLE_INQUIRY && reader->name == detection.name)
      run_inquiry(*reader, setup_.around(role), inquiry, detection.reading);
  }
}

const Reported& Job::use(int role, int fact) {
  Detection& found = detection(role);
  if (found.reading[fact].askable) inquire(found, role, fact);
  const Reported& said = found.reading[fact];
  if (said.error) fail(found.name, ": ", *said.error);
  notes_.warn(said.warnings);
  if (said.number || said.text || !said.source.empty())
    notes_.cite(said.source.empty() ? found.name : cat(found.name, ": ", said.source));
  return said;
}

const Reported& Job::reported(int fact) {
  const Detection& found = scheduler();
  const Reported& said = use(ROSTER_ROLE_ALLOCATION, fact);
  // The reader may have stopped before it came to this fact.
  if (const Text fault = found.fault(); fault && !said.number && !said.text) warn(*fault);
  return said;
}

const Reported& Job::reported_of_task(int fact) {
  static const Reported nothing;
  const Detection& found = launcher();
  return found.reading[ROSTER_FACT_RANK].number ? use(ROSTER_ROLE_TASK, fact) : nothing;
}

const Allocation& Job::allocation() {
  return allocation_.get(notes_, [&] {
    const Detection& found = scheduler();
    notes_.cite(found.name);
    reported(ROSTER_FACT_NODES);
    if (!found.fault()) notes_.warn(found.reading.warnings);
    return reshape(*this);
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
    fail(scheduler().name, ": the job's nodes are not known. ", join(reasons, "; "));
  }
  return readable_nodes();
}

Text Job::why_unnamed() {
  if (!has_trait(ROSTER_TRAIT_UNNAMED)) return std::nullopt;
  if (is_script_ && !has_trait(ROSTER_TRAIT_PLATFORM))
    return cat("under ", scheduler().name, ", slots that share a host have no names of their own");
  return cat(scheduler().name, " tells how many nodes this job has, but not their names");
}

const NodeTable& Job::named_nodes() {
  const NodeTable& all = nodes();
  if (const Text why = why_unnamed()) fail(*why);
  return all;
}

std::vector<Attempt> Job::attempts(bool all) {
  if (all) {
    selector().all_plugins();
    or_unknown(*this, [&] { return &live_scheduler(); });
    if (Detection* task = or_unknown(*this, [&] { return &live_launcher(); }))
      ask_the_rest(*task, setup_.around_task());
  }
  std::vector<Attempt> attempts;
  for (const Detection* found : {live_scheduler_.result(), live_launcher_.result()}) {
    if (found != nullptr)
      attempts.insert(attempts.end(), found->attempts.begin(), found->attempts.end());
  }
  return attempts;
}

TextMap Job::winners() {
  TextMap winners;
  for (const Detection* found : {live_scheduler_.result(), live_launcher_.result()}) {
    if (found != nullptr && found->winner)
      winners[role_key(found->winner->reader->role)] = found->plugin;
  }
  return winners;
}

void Job::issue_or_refuse(const Remarks& remarks) {
  if (!remarks.warnings.empty() && parameters().is_on("strict"))
    fail(join(remarks.warnings, "; "), " (an error, since the parameter strict is set)");
  notes_.repeat(remarks);
}

}  // namespace roster
