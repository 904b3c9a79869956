// One launch of probes, and what has been heard of it.
#pragma once

#include "probe.hpp"
#include "supervise/keeper.hpp"

namespace roster::command {

class ProbeLaunch final : public Observer {
 public:
  // `nodes` has the job's index of each rank's node.
  ProbeLaunch(Keeper& keeper, LaunchPlan plan, std::vector<std::size_t> nodes);

  void on_event(const Event& event) override;
  void on_text(int stream, std::string_view text) override;
  void on_message(std::string_view message) override {
    on_text(STDERR_FILENO, cat('\n', message, '\n'));
  }

  const std::vector<std::size_t>& nodes() const { return nodes_; }
  const std::vector<ProbeReport>& probes() const { return probes_; }
  // The nodes of the probes for which a state does not hold.
  std::vector<std::size_t> nodes_without(bool ProbeReport::* state) const;
  std::optional<bool> listens() const { return probes_.front().listens; }
  bool have_all_met() const;
  double seconds_of_silence() const { return seconds_since(last_news_); }

  bool is_running() const { return launch_.is_running(); }
  bool has_launcher_failed() const { return !is_running() && launch_.result().status != 0; }
  // What the launcher wrote, as a sentence; empty if nothing.
  std::string launcher_quote() const;
  void interrupt() { launch_.request(SIGINT); }

 private:
  Console& console_;
  std::vector<std::size_t> nodes_;
  std::vector<ProbeReport> probes_;
  Time last_news_ = Clock::now();
  std::string launcher_text_;
  Launch launch_;
};

}  // namespace roster::command
