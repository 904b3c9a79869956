// A task's standard input, output and error.
#pragma once

#include <array>

#include "reports.hpp"

namespace roster::command {

struct StreamOptions {
  std::int64_t rank = 0;
  bool label = false;
  Text directory;  // of --output
  bool confirms_input = false;
  bool whole_lines = false;  // also without a label, where the output goes to a shared stream
};

class TaskStreams {
 public:
  // `reports` is null where no one reads them.
  TaskStreams(const StreamOptions& options, ReportWriter* reports);

  ChildOptions for_child() const;
  void close_childs_ends();

  // Copies whatever is ready. Call them around each wait.
  void add_to(Poll& poll);
  void copy(const Poll& poll);

  bool has_open_output() const { return outputs_[0].pipe || outputs_[1].pipe; }
  // Takes what is left without waiting for more, and ends the last lines.
  void finish();
  // The errno of a line that could not be written, or 0.
  int write_error() const { return write_error_; }

  // Reads the input to its end, which `roster run` sends once rank 0 has ended. A launcher can
  // crash if it still holds input for a task that is gone.
  static void discard_input();

 private:
  struct Output {
    Descriptor childs_end;
    Descriptor pipe;  // only with a label, or for whole lines
    Descriptor file;
    std::string text;
    bool is_mid_line = false;
    std::size_t polled = 0;
  };

  void copy_input(const Poll& poll);
  void pass_on(std::size_t stream, bool is_last);

  std::string label_;
  ReportWriter* reports_;
  std::array<Output, 2> outputs_;
  Descriptor childs_input_;
  Descriptor input_pipe_;
  std::string input_;
  bool reads_input_ = false;
  std::size_t polled_input_ = 0;
  int write_error_ = 0;
};

}  // namespace roster::command
