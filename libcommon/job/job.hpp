// One process's view of its job. Each part is read when it is first asked for.
#pragma once

#include <utility>

#include "job/cores.hpp"
#include "job/gpus.hpp"
#include "job/rendezvous.hpp"
#include "mca/installation.hpp"
#include "mca/selection.hpp"
#include "world/capture.hpp"

namespace roster {

struct JobOptions {
  Installation installation;
  const char* const* environment = nullptr;
  // Of two values for one key, the later wins.
  std::vector<std::pair<std::string, std::string>> flags;
  Text replay;
  bool here = false;  // take only the allocation from the replay
};

struct Purpose {
  bool record = false;   // keep what is read, for capture()
  bool ask_all = false;  // also ask the launchers that have lost
};

class Job {
 public:
  explicit Job(const JobOptions& options, Purpose purpose = {});

  const Allocation& allocation();
  // Refuses a job whose scheduler does not tell its nodes.
  const NodeTable& nodes();
  const Task& task();
  const Rendezvous& rendezvous();
  const Gpus& gpus();
  Count gpus_of(std::size_t node);
  CoreLimits cores(CoreQuery query);
  const std::string& hostname() const { return hostname_; }
  bool allocation_is_from_elsewhere() const { return job_world_ != world_; }

  // The variables, CPUs and GPUs of this host.
  World& world() { return *world_; }
  Parameters& parameters() { return parameters_; }
  Selector& selector();
  std::vector<Attempt> attempts() const {
    return selector_ ? selector_->attempts() : std::vector<Attempt>();
  }
  Warnings& warnings() { return warnings_; }
  // Under the parameter `strict`, refuses a job that has warnings so far.
  void enforce_strict() const;

  // What has been read so far, if the job records.
  std::string capture();

 private:
  void gather_parameters(const JobOptions& options);
  Allocation settle(Reading reading, const std::string& reader_hostname);
  void apply_part(Allocation& allocation);

  LiveWorld live_;
  Capture replayed_;
  Capture recorded_;
  std::unique_ptr<World> replay_world_;
  std::unique_ptr<World> recording_world_;
  World* world_ = &live_;
  World* job_world_ = &live_;
  bool ask_all_;

  Parameters parameters_;
  Warnings warnings_;
  std::string hostname_;
  std::optional<Selector> selector_;
  std::optional<Allocation> allocation_;
  std::string why_no_nodes_;
  std::optional<Task> task_;
  std::optional<Rendezvous> rendezvous_;
  std::optional<Gpus> gpus_;
};

}  // namespace roster
