// A program's standard output and error, where roster labels them, files them or keeps lines whole.
#pragma once

#include <array>

#include "event_sender.hpp"
#include "os/children.hpp"
#include "os/pipes.hpp"

namespace roster::command {

struct OutputOptions {
  std::int64_t number = 0;  // for the label and the files' names
  bool label = false;
  Text directory;
  bool must_arrive = false;  // it passes through roster even with no label, so that a loss is seen
  bool appends = false;
};

class TaskOutput {
 public:
  // `events` is null where no one reads them.
  TaskOutput(EventLoop& loop, EventSender* events);

  // Calls `start` with the streams for a new program.
  void open(const OutputOptions& options, const std::function<void(ChildOptions)>& start);
  std::uint64_t backlog() const;
  bool is_backed_up() const;
  // Passes on what the program has written so far.
  void drain();
  // Also ends the last lines, and waits for the files. Returns 0 or an errno value.
  int finish();

 private:
  struct Stream {
    Descriptor file;
    std::optional<PipeReader> pipe;
    std::string line;  // unfinished
    bool is_mid_line = false;
  };

  void take(int index, std::string_view piece);

  EventLoop& loop_;
  EventSender* events_;
  OutputQueue direct_;
  std::string label_;
  bool has_refreshed_ = false;
  std::array<Stream, 2> streams_;
};

}  // namespace roster::command
