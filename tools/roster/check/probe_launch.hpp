// One launch of probes, and what has been heard of it.
#pragma once

#include <set>

#include "../process/process.hpp"
#include "table.hpp"

namespace roster::command {

struct ProbeState {
  Row row;  // named by the probe's own host name
  bool has_started = false;
  bool has_checked = false;
  Count nodes;  // these two are of the whole job, as this node sees it
  Count slots;
  std::string twin;  // another host that reported under the same rank
  std::string step = "starting";
  std::string obstacle;
};

class ProbeLaunch {
 public:
  // `nodes` has the job's index of each rank's node.
  ProbeLaunch(const LaunchPlan& plan, const List& warnings, std::vector<std::size_t> nodes);

  const std::vector<std::size_t>& nodes() const { return nodes_; }
  const std::vector<ProbeState>& probes() const { return probes_; }
  // The nodes of the probes for which a state does not hold.
  std::vector<std::size_t> nodes_without(bool ProbeState::* state) const;
  std::optional<bool> listens() const { return listens_; }
  bool have_all_met() const;
  double seconds_of_silence() const;

  bool is_running() const { return !status_; }
  bool has_failed() const { return status_.value_or(0) != 0; }
  // What the launcher wrote, as a sentence; empty if nothing.
  std::string launchers_words() const;

  void add_to(Poll& poll);
  // Adds the tasks' warnings that are new to `said`, and says them.
  void update(const Poll& poll, std::set<std::string>& said);
  // What comes after this is only the result of it.
  void signal(int number);

 private:
  struct Stream {
    Descriptor pipe;
    std::string text;
    std::size_t polled = 0;
    void read(const std::function<void(const std::string&)>& take_line);
  };

  void take_report(const std::string& line);

  std::vector<std::size_t> nodes_;
  std::vector<ProbeState> probes_;
  std::optional<bool> listens_;
  Clock::time_point last_news_ = Clock::now();
  Stream output_;
  Stream errors_;
  std::string launchers_words_;
  pid_t id_ = 0;
  std::optional<int> status_;
  bool was_signalled_ = false;
};

}  // namespace roster::command
