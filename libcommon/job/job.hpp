// One process's view of its job. Each piece is read when it is first used, and warns only then.
#pragma once

#include "job/allocation.hpp"
#include "job/detection.hpp"
#include "job/inheritance.hpp"
#include "job/notes.hpp"
#include "job/setup.hpp"

namespace roster {

class Job {
 public:
  explicit Job(const JobOptions& options)
      : own_setup_(std::make_unique<Setup>(options)), setup_(*own_setup_) {}
  // The same process as a job script, where its launcher started it as one of that script's copies.
  struct AsScript {
    Job& task;
  };
  explicit Job(AsScript of) : setup_(of.task.setup_), is_script_(true) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  Setup& setup() { return setup_; }
  World& world() { return setup_.world(); }
  Environment& environment() { return setup_.environment(); }
  Parameters& parameters() { return setup_.parameters(); }
  Selector& selector();

  Notes& notes() { return notes_; }
  const std::deque<std::string>& warnings() const { return notes_.issued(); }
  template <typename... Pieces>
  void warn(const Pieces&... pieces) {
    notes_.warn(cat(pieces...));
  }

  // The sections of the inherited record that hold for this process, and how it knows.
  const Record& record();
  const Inheritance& inheritance();

  // The record's job, or else the winning plugin's, even if it found its job broken.
  const Detection& scheduler();
  bool has_trait(int traits) { return scheduler().reading.has(traits); }
  // What it said of a fact, after asking the scheduler if need be; an Error if that fact is broken.
  const Reported& reported(int fact);
  Count number(int fact) { return reported(fact).number; }
  const Text& text(int fact) { return reported(ROSTER_TEXT_FACT(fact)).text; }

  // Where the nodes are not known or are broken, it has none, and a warning says why.
  const Allocation& allocation();
  // Refuses broken nodes.
  const NodeTable& readable_nodes();
  // Refuses unknown ones too.
  const NodeTable& nodes();
  // Also refuses nodes whose names only stand in for the real ones.
  const NodeTable& named_nodes();
  Text why_unnamed();

  // The same for the launcher. All is unknown outside a launched task; a broken one is an Error.
  const Detection& launcher();
  const Reported& reported_of_task(int fact);
  Count task_number(int fact) { return reported_of_task(fact).number; }
  bool in_task() { return task_number(ROSTER_FACT_RANK).has_value(); }

  // What the plugins make of this process's own variables, whatever the record says.
  Detection& live_scheduler();
  Detection& live_launcher();
  // These stop each reader before it comes to the nodes, so they cost the same in any job.
  Detection& glance_at_scheduler();
  Detection glance_at_granted_job();
  // By the reader of that name if it finds a task, else by the one that wins.
  Reading read_launcher(std::string_view name);

  bool may_ask(int role, unsigned flags);

  // What became of each reader that has been tried. With `all`, every reader is tried first.
  std::vector<Attempt> attempts(bool all);
  // The plugins that have won, by the parameter that selects for their role.
  TextMap winners();

  // Issues the warnings of `work`. Under the parameter `strict` they are an Error instead.
  template <typename Work>
  auto strictly(const Work& work) {
    Remarks remarks;
    std::optional<decltype(work())> result;
    try {
      notes_.gather(remarks, [&] { result.emplace(work()); });
    } catch (const Error&) {
      notes_.repeat(remarks);
      throw;
    }
    issue_or_refuse(remarks);
    return std::move(*result);
  }

 private:
  std::vector<Candidate> candidates(int role);
  Detection& detection(int role);
  Detection& chosen_scheduler();
  Detection& chosen_launcher();
  const Reported& use(int role, int fact);
  void inquire(Detection& detection, int role, int fact);
  void issue_or_refuse(const Remarks& remarks);

  std::unique_ptr<Setup> own_setup_;
  Setup& setup_;
  bool is_script_ = false;
  Notes notes_;
  Once<Selector> selector_;
  Once<Inheritance> inheritance_;
  Once<Detection> glance_;
  Once<Detection> live_scheduler_;
  Once<Detection> live_launcher_;
  Once<Detection> whole_job_;  // where the live scheduler's nodes are not the ones to use
  Once<Detection> recorded_launcher_;
  Once<Allocation> allocation_;
};

// Runs `read`; an Error from it becomes a warning and an unknown value.
template <typename Read>
auto or_unknown(Job& job, const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    job.warn(error.what());
    return {};
  }
}

// The same with no warning, for a look at a fact that the answer does not rest on.
template <typename Read>
auto if_known(Job& job, const Read& read) -> decltype(read()) {
  return job.notes().quietly([&] { return or_unknown(job, read); });
}

}  // namespace roster
