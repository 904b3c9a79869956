// One process's view of its job. Each piece is read when it is first used, and warns only then.
#pragma once

#include "job/allocation.hpp"
#include "job/detection.hpp"
#include "job/notes.hpp"
#include "job/setup.hpp"

namespace roster {

class Job {
 public:
  explicit Job(const JobOptions& options) : setup_(options) {}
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

  // The winning plugin, even if it found its job broken.
  const Detection& scheduler();
  bool has_trait(int traits) { return scheduler().reading.has(traits); }
  // What it told of a fact, after asking the scheduler if need be; an Error if that fact is broken.
  const Reported& reported(int fact);
  Count number(int fact) { return reported(fact).number; }
  const Text& text(int fact) { return reported(ROSTER_TEXT_FACT(fact)).text; }

  // Where the nodes are not known or are broken, it has none, and a warning says why.
  const Allocation& allocation();
  // Refuses broken nodes.
  const NodeTable& readable_nodes();
  // Refuses unknown ones too.
  const NodeTable& nodes();

  // The same for the launcher. All is unknown outside a launched task; a broken one is an Error.
  const Detection& launcher();
  const Reported& reported_of_task(int fact);
  Count task_number(int fact) { return reported_of_task(fact).number; }
  bool in_task() { return task_number(ROSTER_FACT_RANK).has_value(); }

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
  Detection& detection(int role);
  Detection detect(int role, const Surroundings& around);
  const Reported& use(int role, int fact);
  void inquire(Detection& detection, int fact);
  void issue_or_refuse(const Remarks& remarks);

  Setup setup_;
  Notes notes_;
  Once<Selector> selector_;
  Once<Detection> scheduler_;
  Once<Detection> launcher_;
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

}  // namespace roster
