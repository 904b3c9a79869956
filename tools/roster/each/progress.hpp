// A bar on a terminal, and otherwise a line a minute.
#pragma once

#include <array>

#include "../process/system.hpp"
#include "log.hpp"

namespace roster::command {

class Progress {
 public:
  // Reading the log takes longer the more nodes write to it.
  Progress(Log& log, std::int64_t nodes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // On a terminal the workers' output comes through here, so that it does not mix with the bar.
  ChildOptions streams_for_child() const;
  void add_to(Poll& poll);
  // Passes on the output that is ready, and shows the progress if that is due.
  void update(const Poll& poll);
  Deadline next_update() const { return next_update_; }

 private:
  std::string describe() const;
  void draw();
  void erase();
  bool pass_on(std::size_t stream);

  Log& log_;
  bool has_bar_;
  double interval_;
  Deadline next_update_;
  Clock::time_point start_ = Clock::now();
  std::size_t successes_at_start_;
  std::array<std::optional<Pipe>, 2> outputs_;
  std::array<std::size_t, 2> polled_{};
  bool is_drawn_ = false;
  bool is_mid_line_ = false;
};

}  // namespace roster::command
