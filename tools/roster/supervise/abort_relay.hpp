// A launcher kills a task the moment that it asks for an abort. Where the program's output passes
// through its supervisor, so does that channel, and the request waits for the program's last words.
#pragma once

#include "task_output.hpp"

namespace roster::command {

class AbortRelay {
 public:
  // From now on, that descriptor leads to this object. `request` is how an abort starts.
  AbortRelay(EventLoop& loop, int descriptor, std::string request, TaskOutput& output);

  int to_launcher() const { return launcher_.get(); }

 private:
  Descriptor launcher_;
  std::optional<PipeWriter> upward_;
  std::optional<PipeWriter> downward_;
  std::optional<PipeReader> from_program_;
  std::optional<PipeReader> from_launcher_;
  std::string held_;
  Time next_look_;
  Watchers watchers_;
};

}  // namespace roster::command
