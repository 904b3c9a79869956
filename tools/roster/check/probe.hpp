// The program that `roster check` starts on each node, and the lines in which it reports.
#pragma once

#include "../process/system.hpp"

namespace roster::command {

// A probe prints lines of "RANK KIND TEXT".
namespace told {
inline constexpr std::string_view host = "host";    // the first; the text is its name
inline constexpr std::string_view twin = "twin";    // another host that has this probe's rank
inline constexpr std::string_view step = "step";    // what it is about to do, in case that hangs
inline constexpr std::string_view nodes = "nodes";  // how many it takes the job to have
inline constexpr std::string_view slots = "slots";  // the same
inline constexpr std::string_view cpus = "cpus";
inline constexpr std::string_view gpus = "gpus";
inline constexpr std::string_view memory = "memory";
inline constexpr std::string_view problem = "problem";
inline constexpr std::string_view note = "note";
inline constexpr std::string_view checked = "checked";  // all but the network
inline constexpr std::string_view listens = "listens";
inline constexpr std::string_view deaf = "deaf";      // it should listen, and cannot
inline constexpr std::string_view trying = "trying";  // the problem, should it never get through
inline constexpr std::string_view reached = "reached";
}  // namespace told

struct ProbeOrder {
  // Where every node runs the script, the probes also pass their reports on to each other.
  enum class Network : std::uint8_t { untried, meets, shares };

  std::string token;
  std::int64_t seconds = 0;  // after which it ends by itself
  Network network = Network::meets;
  std::string directory;
  std::string program;  // empty for none
  std::string script;
  std::string threads;  // the user's OMP_NUM_THREADS, since tasks do not get the scheduler's

  // Sets the program and the script.
  void look_for(const List& command);
  List words() const;
  static ProbeOrder parse(const List& words);
};

class Reporter {
 public:
  explicit Reporter(std::int64_t rank) : rank_(rank) {}

  std::int64_t rank() const { return rank_; }
  void tell(std::string_view kind, std::string_view text = "");
  // The lines so far, without those that only matter while a probe is stuck.
  const std::string& findings() const { return findings_; }

 private:
  std::int64_t rank_;
  std::string findings_;
};

// All that a node can find out by itself.
void inspect_node(roster_job* job, const ProbeOrder& order, Reporter& reporter);

// `roster probe`
[[noreturn]] void probe(const ProbeOrder& order);

}  // namespace roster::command
