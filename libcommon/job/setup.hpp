// What a job is read from: the worlds, live or replayed, and the parameters.
#pragma once

#include "job/reading.hpp"
#include "mca/installation.hpp"
#include "world/capture.hpp"
#include "world/live.hpp"

namespace roster {

struct JobOptions {
  struct Parameter {
    enum class From : std::uint8_t { program, user, preset };
    std::string key;
    std::string value;
    From from = From::program;
  };

  EnvironmentCopy environment;
  std::optional<User> user;
  std::vector<Parameter> parameters;  // of two for one key, the later wins
  Text replay_path;
  Text replay_text;
  bool here = false;       // take only the allocation from the replay
  bool own_clock = false;  // in a replay
  bool record = false;     // keep what is read, for a capture
  bool arriving = false;   // take the launch out of the record
  bool bare = false;       // read no parameters: only the machine is wanted
};

inline constexpr const char* capture_origin = "the capture";

class Setup {
 public:
  explicit Setup(const JobOptions& options);

  // This process's variables and this host's hardware.
  World& world() { return environment_->world(); }
  Environment& environment() { return *environment_; }
  const std::string& hostname() const { return hostname_; }

  // The same as those, unless a replay gives only the allocation.
  Surroundings around_allocation() { return {*job_environment_, parameters_, job_hostname_}; }
  Surroundings around_task() { return {*environment_, parameters_, hostname_}; }
  Surroundings around(int role) {
    return role == ROSTER_ROLE_TASK ? around_task() : around_allocation();
  }
  bool allocation_is_from_elsewhere() const {
    return &job_environment_->world() != &environment_->world();
  }

  // Whether a launcher has just started this process for `roster run` or `roster shell`.
  bool is_arriving() const { return is_arriving_; }
  // Where programs are found and started, also in a replay.
  LiveWorld& live() { return live_; }

  // A file that the caller names is this machine's, also in a replay.
  std::unique_ptr<Source> open_argument(const std::string& path) {
    return live_.open(path, NamedBy::caller);
  }

  Parameters& parameters() { return parameters_; }
  // Whether the readers of this role read a capture.
  bool replays(int role) const;
  // The plugin that won this role when the replayed capture was made.
  Text replayed_winner(int role) const;
  // All that has been read so far. A UsageError unless the job records.
  Capture& recorded();

 private:
  void choose_worlds(const JobOptions& options);
  void take_flags(const JobOptions& options);
  void take_surroundings(bool only_about_this_run);
  void take_replayed(bool here);
  void take_topology();
  void take_file(const std::string& path, bool is_users);

  Installation installation_ = find_installation();
  LiveWorld live_;
  Capture replayed_;
  Capture recorded_;
  std::optional<Capture> replayed_script_;  // inside a capture of format 2
  std::unique_ptr<World> script_world_;
  std::unique_ptr<World> replay_world_;
  std::unique_ptr<World> recording_world_;
  std::optional<Environment> environment_;
  std::optional<Environment> job_environment_;
  Parameters parameters_{installation_.plugins};
  std::string hostname_;
  std::string job_hostname_;
  bool is_here_;
  bool is_arriving_;
};

}  // namespace roster
