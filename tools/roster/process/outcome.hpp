// What the tasks' reports add up to: their labelled lines, their warnings and the launch's status.
#pragma once

#include <map>
#include <set>

#include "reports.hpp"

namespace roster::command {

class Outcome {
 public:
  Outcome(std::int64_t size, const List& warnings, bool labels)
      : size_(size), labels_(labels), warned_(warnings.begin(), warnings.end()) {}

  void take(const Report& report);
  void pass_on_errors(std::string_view text);
  // Writes the output so far. False if it cannot be written any more.
  bool flush();

  bool has_failed() const { return blamed_.has_value(); }
  bool have_all_ended() const { return ended_ == size_; }
  bool has_waiting_tasks() const { return has_waiting_tasks_; }

  // `signal` is the one that asked `roster run` to end, or 0.
  int finish(int launchers_status, int signal);

 private:
  void add_piece(const Report& report, std::size_t stream, bool ends_line);
  void say_on_own_line(const std::string& message);

  std::int64_t size_;
  bool labels_;
  std::set<std::string> warned_;
  std::map<std::pair<std::int64_t, std::size_t>, std::string> unfinished_;  // by rank and stream
  std::array<std::string, 2> streams_;
  int write_error_ = 0;
  bool errors_are_mid_line_ = false;
  std::int64_t ended_ = 0;
  bool has_waiting_tasks_ = false;
  std::optional<Ending> blamed_;
  std::optional<Ending> first_of_asked_;
};

}  // namespace roster::command
