// The program that `roster check` starts on each node, and what it reports.
#pragma once

#include "supervise/event_sender.hpp"
#include "table.hpp"

namespace roster::command {

struct ProbeOrder {
  // Where every node runs the script, the probes also pass their reports on to each other.
  enum class Network : std::uint8_t { untried, meets, shares };

  std::string password;  // the listener hears only those who start with it
  std::string event_token;
  std::int64_t seconds = 0;  // after which it ends by itself
  Network network = Network::meets;
  std::string directory;
  std::string program;  // empty for none
  std::string script;
  std::string threads;  // the user's OMP_NUM_THREADS, since tasks do not get the scheduler's
  auto fields() {
    return std::tie(password, event_token, seconds, network, directory, program, script, threads);
  }

  // Sets the program and the script.
  void look_for(const List& command);
};

// All that a probe has found so far. It sends that anew before each step, in case the step hangs.
struct ProbeReport {
  std::int64_t rank = 0;
  Row row;  // named by the probe's own host name
  bool has_started = false;
  bool has_checked = false;  // all but the network
  Count nodes;               // these two are of the whole job, as this node sees it
  Count slots;
  std::string twin;  // another host that reported under the same rank
  std::string step = "starting";
  std::string obstacle;         // the problem, should it never reach the main address
  std::optional<bool> listens;  // only of rank 0
  auto fields() {
    return std::tie(rank, row, has_started, has_checked, nodes, slots, twin, step, obstacle,
                    listens);
  }
};

class Reporter {
 public:
  Reporter(const std::string& event_token, std::int64_t rank);

  // Returns once it is on its way.
  void send(const ProbeReport& any);
  void send() { send(report); }

  ProbeReport report;
  EventLoop loop{false};

 private:
  EventSender events_;
};

// All that a node can find out by itself.
void inspect_node(roster_job* job, const ProbeOrder& order, Reporter& reporter);

// `roster probe`, whose word is a ProbeOrder.
int run_probe(const List& words);

}  // namespace roster::command
