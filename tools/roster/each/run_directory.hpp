// One run's directory in the log. Its subdirectory `work` exists only while the run lasts, and
// holds the list of lines, the nodes' claims, and a heartbeat of each `roster each` that takes
// part.
#pragma once

#include "files.hpp"
#include "log.hpp"
#include "supervise/keeper.hpp"

namespace roster::command {

class RunDirectory {
 public:
  // Returns the last run's number once nothing of it runs any more. Refuses one that goes on.
  static std::int64_t await_end_of_last_run(const Log& log, Keeper& keeper);
  // Null if another command has made that run first.
  static std::unique_ptr<RunDirectory> create(const Log& log, std::int64_t run,
                                              const std::string& job);
  // Where every node runs the script, the others take part in the first node's run.
  static std::unique_ptr<RunDirectory> join(const Log& log, const std::string& job,
                                            std::int64_t node, double seconds, Keeper& keeper);

  RunDirectory(std::string path, std::string work, std::int64_t node, Descriptor lock);
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory();

  const std::string& path() const { return path_; }
  // No other run has had this name, so neither a stale cache nor a log that was deleted and made
  // anew can lead a node to another run's lines.
  const std::string& work() const { return work_; }
  void write_list(const Commands& commands, const Log& log, bool again) const;

  // Where every node runs the script, only the first node's lines run, so all must have the same.
  void compare_commands(const Commands& commands) const;
  // Why no line may run, if they have not. It is known once the run has begun.
  Text objection() const;
  // The first node that has yet to come.
  std::optional<std::int64_t> missing_node(std::int64_t nodes) const;

  // No line starts before all nodes have shown that they see this directory.
  bool begin_if_all_are_there(std::int64_t nodes);
  // Writes a text as this node's sign of life, which must differ from the last.
  OutputQueue::Write heartbeat() const;
  // Says that this node's workers have ended, and returns whether other nodes' are still at work.
  bool others_are_at_work(Console& console);
  // Says that this node has read the results, and waits until the others have. What comes next in
  // any node's script may change the log.
  void await_other_readers(EventLoop& loop) const;

 private:
  std::string own_file(const char* prefix) const;

  std::string path_;
  std::string work_;
  std::int64_t node_;
  Descriptor lock_;
  bool is_at_work_ = true;
  std::map<std::string, std::pair<Text, Deadline>> others_;  // each heartbeat, and when it is stale
};

// A run goes on for as long as any process holds this.
Descriptor hold_run(const std::string& path);

}  // namespace roster::command
