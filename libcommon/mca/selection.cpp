#include "mca/selection.hpp"

#include <algorithm>

#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

const char* role_key(int role) { return role == ROSTER_ROLE_ALLOCATION ? "ras" : "launcher"; }

std::string priority_key(int role, std::string_view name) {
  return cat(role_key(role), '_', name, "_priority");
}

// A plugin's only launcher also answers to the plugin's name: srun is slurm.
bool has_second_name(const Plugin& plugin, const roster_reader& reader) {
  const auto readers = plugin.readers();
  return std::string_view(plugin.table->name) != reader.name &&
         std::count_if(readers.begin(), readers.end(),
                       [&](const roster_reader* other) { return other->role == reader.role; }) == 1;
}

bool same_job(const Allocation& a, const Allocation& b) {
  if (a.job_id && b.job_id && cut(*a.job_id, '.').first == cut(*b.job_id, '.').first) return true;
  if (a.nodes.size() != b.nodes.size()) return false;
  HostMatcher matcher;
  for (const std::string_view name : b.nodes.names().list()) {
    if (!matcher.find(a.nodes.names(), name)) return false;
  }
  return true;
}

bool is_granted(const Allocation& allocation) {
  return !allocation.declared && !allocation.no_scheduler;
}

}  // namespace

// "a,b" allows only those; "^a,b" allows all others.
struct Selector::Filter {
  std::vector<std::string> names;
  bool excludes = true;
};

struct Selector::Candidate {
  const roster_reader* reader;
  const char* plugin;
  std::int64_t priority;
  bool named;
};

Selector::Selector(Parameters& parameters, Warnings& warnings)
    : parameters_(parameters), warnings_(warnings), loader_(parameters.text(plugin_path_key)) {
  if (parameters.undeclared().empty()) return;
  if (parameters.text("ras") != nullptr) load_for("ras", nullptr);
  if (!parameters.undeclared().empty()) all_plugins();
  parameters.report_undeclared(warnings);
}

const std::vector<Plugin>& Selector::all_plugins() {
  loader_.load_all(warnings_);
  declare_new_plugins();
  return loader_.plugins();
}

void Selector::declare_new_plugins() {
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  while (declared_plugins_ < loader_.plugins().size()) {
    const Plugin& plugin = loader_.plugins()[declared_plugins_++];
    for (const roster_reader* reader : plugin.readers()) {
      const std::string key = priority_key(reader->role, reader->name);
      parameters_.declare(
          {key, ROSTER_PARAMETER_INTEGER, cat(reader->priority), "", "the highest is asked first"});
      if (!has_second_name(plugin, *reader)) continue;
      parameters_.declare({priority_key(reader->role, plugin.table->name), ROSTER_PARAMETER_INTEGER,
                           std::nullopt, "", "another name for " + key});
    }
    for (const roster_parameter* own : plugin.parameters()) {
      parameters_.declare({own->key, own->type,
                           own->default_value != nullptr ? Text(own->default_value) : std::nullopt,
                           or_empty(own->choices), own->help});
    }
  }
}

Selector::Filter Selector::load_for(const char* role, World* world) {
  Filter filter;
  if (const char* value = parameters_.text(role)) {
    std::string_view list = value;
    filter.excludes = list.starts_with('^');
    if (filter.excludes) list.remove_prefix(1);
    if (list.find('^') != std::string_view::npos) {
      fail("parameter ", role, ": ^ may stand only before the whole list, found ", excerpt(value));
    }
    for (const std::string_view name : split(list, ", ")) filter.names.push_back(lowered(name));
  }
  bool all_found = !filter.excludes;
  for (const std::string& name : filter.names) {
    if (!filter.excludes) all_found &= loader_.load_named(name);
  }
  if (world != nullptr && filter.names.empty() && !parameters_.is_on("verbose")) {
    loader_.load_all(warnings_,
                     [&](const std::string& name) { return world->raw_variable(name) != nullptr; });
    all_found = !loader_.plugins().empty();
  }
  if (!all_found) loader_.load_all(warnings_);
  declare_new_plugins();
  return filter;
}

// The readers that may answer, the highest priority last.
std::vector<Selector::Candidate> Selector::candidates(int role, World& world) {
  const Filter filter = load_for(role_key(role), &world);
  const auto lists = [&](const char* name) {
    return std::find(filter.names.begin(), filter.names.end(), name) != filter.names.end();
  };
  std::vector<Candidate> allowed;
  std::vector<std::string_view> known;
  for (const Plugin& plugin : loader_.plugins()) {
    for (const roster_reader* reader : plugin.readers()) {
      if (reader->role != role) continue;
      known.insert(known.end(), {reader->name, plugin.table->name});
      const Assignment* given = parameters_.assignment(priority_key(role, reader->name));
      if (given == nullptr) given = parameters_.assignment(priority_key(role, plugin.table->name));
      const bool listed = lists(reader->name) || lists(plugin.table->name);
      const Candidate candidate{
          reader, plugin.table->name,
          given != nullptr ? parse_integer(given->value, -max_ranks) : reader->priority, listed};
      if (listed != filter.excludes) {
        allowed.push_back(candidate);
      } else {
        note(candidate, "excluded", cat("by the parameter ", role_key(role)));
      }
    }
  }
  for (const std::string& name : filter.names) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    const std::string message = cat("parameter ", role_key(role), ": there is no ", excerpt(name),
                                    " to choose", suggest(name, known));
    if (!filter.excludes) fail(message);
    warnings_.push_back(message);
  }
  std::sort(allowed.begin(), allowed.end(), [](const Candidate& a, const Candidate& b) {
    if (a.priority != b.priority) return a.priority < b.priority;
    return std::string_view(a.reader->name) > b.reader->name;
  });
  return allowed;
}

void Selector::note(const Candidate& candidate, std::string outcome, std::string reason) {
  attempts_.push_back({role_key(candidate.reader->role), candidate.reader->name, candidate.plugin,
                       candidate.priority, std::move(outcome), std::move(reason)});
}

// Takes readers off `waiting` until one answers.
std::optional<Reading> Selector::first_answer(std::vector<Candidate>& waiting,
                                              const Surroundings& surroundings) {
  while (!waiting.empty()) {
    const Candidate candidate = waiting.back();
    waiting.pop_back();
    Reading reading = run_reader(*candidate.reader, surroundings, candidate.named);
    warnings_.insert(warnings_.end(), reading.warnings.begin(), reading.warnings.end());
    if (reading.outcome == ROSTER_NOT_MINE) {
      note(candidate, "not mine", reading.explanation);
      continue;
    }
    winner_ = candidate.reader->name;
    if (reading.outcome == ROSTER_READ) {
      const bool no_task = candidate.reader->role == ROSTER_ROLE_TASK && !reading.task.rank;
      note(candidate, "won",
           no_task ? "its job runs here, outside any task" : "the first to find its job");
      return reading;
    }
    note(candidate, "broken", reading.explanation);
    for (; !waiting.empty(); waiting.pop_back()) {
      note(waiting.back(), "not asked", winner_ + " found its job broken");
    }
    fail(winner_, ": ", reading.explanation);
  }
  return std::nullopt;
}

// The reading, if the loser has a job too. Its faults and warnings are not this job's.
std::optional<Reading> Selector::ask_loser(const Candidate& loser,
                                           const Surroundings& surroundings) {
  Reading reading = run_reader(*loser.reader, surroundings, loser.named);
  if (reading.outcome == ROSTER_NOT_MINE) {
    note(loser, "not mine", reading.explanation);
    return std::nullopt;
  }
  const bool broken = reading.outcome == ROSTER_BROKEN;
  note(loser, "lost",
       cat("to ", winner_, ", which comes first by priority",
           broken ? "; and its job is broken: " + reading.explanation : ""));
  return broken ? std::nullopt : std::optional(std::move(reading));
}

Reading Selector::read_allocation(const Surroundings& surroundings) {
  std::vector<Candidate> waiting = candidates(ROSTER_ROLE_ALLOCATION, surroundings.world);
  if (loader_.plugins().empty()) {
    fail("found no plugin in ", printable(parameters_.text(plugin_path_key)),
         "; set the parameter ", plugin_path_key, " to the folder that holds roster_*.so");
  }
  std::optional<Reading> won = first_answer(waiting, surroundings);
  if (!won) {
    std::string reasons;
    for (const Attempt& attempt : attempts_) {
      if (attempt.role == "ras" && attempt.outcome == "not mine")
        reasons += cat("; ", attempt.name, ": ", attempt.reason);
    }
    fail("none of the plugins that may give the allocation found a job", reasons);
  }
  Allocation& allocation = won->allocation;
  allocation.scheduler = winner_;

  // The environment cannot prove which of two jobs is the inner one, so the user is told.
  for (; !waiting.empty(); waiting.pop_back()) {
    const Candidate& loser = waiting.back();
    if (loser.priority <= 0 || !is_granted(allocation)) {
      note(loser, "not asked", winner_ + " comes first by priority");
    } else if (const auto other = ask_loser(loser, surroundings);
               other && is_granted(other->allocation) && !same_job(allocation, other->allocation)) {
      warnings_.push_back(cat("variables of both ", winner_, " and ", loser.reader->name,
                              " are set; using ", winner_,
                              ". Choose with --mca ras NAME or ROSTER_MCA_ras"));
    }
  }
  return std::move(*won);
}

Task Selector::read_task(const Surroundings& surroundings, bool ask_all) {
  std::vector<Candidate> waiting = candidates(ROSTER_ROLE_TASK, surroundings.world);
  std::optional<Reading> won = first_answer(waiting, surroundings);
  for (; ask_all && !waiting.empty(); waiting.pop_back()) ask_loser(waiting.back(), surroundings);
  if (!won || !won->task.rank) return {};
  won->task.launcher = winner_;
  return won->task;
}

}  // namespace roster
