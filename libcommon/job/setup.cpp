#include "job/setup.hpp"

#include <unistd.h>

#include <algorithm>

#include "inherit/migration.hpp"
#include "mca/selection.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

using From = JobOptions::Parameter::From;

// These say how roster runs on this machine, and nothing of the job.
bool is_about_this_run(std::string_view key) {
  return chooses_plugins(key) || equal_ignoring_case(key, "verbose") ||
         equal_ignoring_case(key, "topology");
}

Text user_parameter_file(World& world) {
  const char* config = world.variable("XDG_CONFIG_HOME");
  if (config != nullptr && *config != '\0') return cat(config, "/roster/params.yaml");
  const char* home = world.variable("HOME");
  return home != nullptr ? Text(cat(home, "/.config/roster/params.yaml")) : std::nullopt;
}

const std::string& hostname_in(const Capture& capture) {
  for (const TextMap* captured : {&capture.flags, &capture.parameters}) {
    if (captured->contains("hostname")) return captured->at("hostname");
  }
  return capture.hostname;
}

}  // namespace

Setup::Setup(const JobOptions& options)
    : live_(options.environment, options.user),
      is_here_(options.here),
      is_arriving_(options.arriving) {
  choose_worlds(options);
  take_flags(options);
  if (!options.bare) take_surroundings(replay_world_ && !options.here);
  take_replayed(options.here);
  take_topology();

  const char* chosen = parameters_.text("hostname");
  job_hostname_ = hostname_ = chosen != nullptr ? chosen : world().hostname();
  if (options.here) job_hostname_ = hostname_in(replayed_);
  if (replayed_script_) job_hostname_ = hostname_in(*replayed_script_);
}

void Setup::choose_worlds(const JobOptions& options) {
  const bool has_replay = options.replay_path || options.replay_text;
  if (options.here && (!has_replay || options.record))
    fail<UsageError>("--here needs --replay FILE, and a command other than capture");
  World* world = &live_;
  Capture as_read;
  if (has_replay) {
    const std::string path = options.replay_path.value_or("the capture");
    replayed_ = read_capture(
        *(options.replay_text ? open_memory(*options.replay_text) : open_argument(path)), path);
    if (options.record) as_read = replayed_;
    replayed_script_ = within(file_label(path), [&] { return migrate_variables(replayed_); });
    if (replayed_script_) script_world_ = replaying(*replayed_script_);
    replay_world_ = replaying(replayed_, options.own_clock ? &live_ : nullptr);
    world = replay_world_.get();
  }
  if (options.record) {
    recording_world_ = recording(*world, recorded_);
    // The present format has no place for a script's capture, so a task's stays in its own.
    if (replayed_script_) {
      recorded_ = std::move(as_read);
    } else {
      world = recording_world_.get();
    }
  }
  job_environment_.emplace(script_world_ ? *script_world_ : *world);
  environment_.emplace(options.here ? live_ : *world);
}

void Setup::take_flags(const JobOptions& options) {
  std::for_each(options.parameters.rbegin(), options.parameters.rend(), [&](const auto& given) {
    if (given.from == From::user && chooses_plugins(given.key) && live_.acts_for_user())
      fail("a program that acts for another user does not let that user set ", given.key);
    if (given.from == From::preset) return;
    const char* flag = given.key == "part" ? "--part" : "--mca";
    parameters_.offer(given.key,
                      {given.value, given.from == From::user ? flag : "the program", true});
  });
  for (const auto& [key, value, from] : options.parameters) {
    if (from == From::preset) parameters_.set_default(key, value);
  }
}

// A user's parameters never choose the code that runs with more rights than theirs. A set-uid
// program did not ask for any of them.
void Setup::take_surroundings(bool only_about_this_run) {
  if (!user_of_privileged_program()) {
    for (auto& [key, given] : parameters_in(live_.entries())) {
      if (chooses_plugins(key) && live_.acts_for_user()) continue;
      if (!only_about_this_run || is_about_this_run(key)) parameters_.offer(key, std::move(given));
    }
    const Text file = only_about_this_run ? Text() : user_parameter_file(live_);
    if (file) take_file(*file, true);
  }
  if (!only_about_this_run) take_file(installation_.site_parameters, false);
}

void Setup::take_file(const std::string& path, bool is_users) {
  // Asked first, since nearly every run finds no file and an exception costs more than the call.
  const bool as_user = is_users && live_.acts_for_user();
  if (!as_user && access(path.c_str(), F_OK) != 0) return;
  std::unique_ptr<Source> file;
  try {
    file = is_users ? live_.open(path, NamedBy::environment) : open_file(path);
  } catch (const FileError&) {
    if (as_user) return;
    throw;
  }
  for (auto& [key, given] : read_parameter_file(*file, path)) {
    if (!as_user || !chooses_plugins(key)) parameters_.offer(key, std::move(given));
  }
}

// A capture comes from someone else, so it never says which code to load.
void Setup::take_replayed(bool here) {
  for (const TextMap* captured : {&replayed_.flags, &replayed_.parameters}) {
    for (const auto& [key, value] : *captured) {
      if (is_about_this_run(key) || (here && key == "hostname")) continue;
      const bool splits_a_step = key == "part" && captured == &replayed_.flags;
      parameters_.offer(key, {value, capture_origin, splits_a_step});
    }
  }
}

void Setup::take_topology() {
  const Assignment* given = parameters_.assignment("topology");
  if (given == nullptr) return;
  const std::string& path = given->value;
  const std::string label = cat("parameter topology (", given->origin, ")");
  std::string xml = within(label, [&] {
    return read_text(*live_.open(path, given->from_flag ? NamedBy::caller : NamedBy::environment),
                     path);
  });
  world().use_hardware(Hardware(std::move(xml), cat(label, ": ", file_label(path))));
}

bool Setup::replays(int role) const {
  return replay_world_ && (role == ROSTER_ROLE_ALLOCATION || !is_here_);
}

Text Setup::replayed_winner(int role) const {
  const auto found = replayed_.winners.find(role_key(role));
  return replays(role) && found != replayed_.winners.end() ? Text(found->second) : std::nullopt;
}

Capture& Setup::recorded() {
  if (!recording_world_) fail<UsageError>("only a job opened with ROSTER_RECORD has a capture");
  for (const auto& [key, given] : parameters_.assignments()) {
    if (is_about_this_run(key)) continue;
    (given.from_flag ? recorded_.flags : recorded_.parameters)[key] = given.value;
  }
  return recorded_;
}

}  // namespace roster
