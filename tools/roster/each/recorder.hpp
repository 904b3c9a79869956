// Writes the workers' results into the log, each once the output before it has been written.
#pragma once

#include "log.hpp"
#include "supervise/keeper.hpp"
#include "worker.hpp"

namespace roster::command {

class Recorder final : public Observer {
 public:
  // It refuses a disk with no room for the records that fall to one of so many `writers`.
  Recorder(EventLoop& loop, Console& console, const Commands& commands, Log& log, std::string path,
           std::int64_t writers);

  void on_event(const Event& event) override;
  bool has_failed() const override { return queue_.error() != 0; }
  // Waits for the last records. It is an Error if some could not be written.
  void finish(Keeper& keeper);

 private:
  bool has_due_record() const;
  void write_due_records();

  Console& console_;
  const Commands& commands_;
  Log& log_;
  std::string path_;
  Descriptor file_;
  std::map<std::int64_t, Console::Position> last_output_;  // of each worker
  std::multimap<Console::Position, std::string> waiting_;
  Time next_write_;
  OutputQueue queue_;
  Watchers watchers_;
};

}  // namespace roster::command
