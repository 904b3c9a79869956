// The log's lasting part: what became of each line. docs/each.md has the format.
#pragma once

#include <map>

#include "commands.hpp"

namespace roster::command {

namespace fate {
inline constexpr const char* succeeded = "ok";
inline constexpr const char* timed_out = "timeout";
inline constexpr const char* left_running = "background";
inline constexpr const char* to_run_again = "again";
std::string of_process(int wait_status);
// Such as "exited with status 3".
std::string describe(std::string_view fate);
}  // namespace fate

// One line of a results file, with its newline.
std::string record_of(const Command& command, std::string_view fate, const std::string& host,
                      std::int64_t milliseconds);

class Log {
 public:
  // Refuses a directory that holds something else, or a newer format.
  Log(std::string directory, const Commands& commands);

  const std::string& directory() const { return directory_; }
  bool exists() const { return exists_; }
  void create();

  // 0 if there is none.
  std::int64_t last_run() const;
  std::string path_of_run(std::int64_t run) const;

  // Takes in the records that have been added since the last call.
  void read();
  // Takes in one, without its newline.
  void take(std::string_view record);

  bool has_succeeded(std::size_t command) const { return has_succeeded_[command]; }
  bool is_to_run(std::size_t command, bool again) const { return again || !has_succeeded(command); }
  std::size_t size() const { return has_succeeded_.size(); }
  std::size_t successes() const { return successes_; }
  bool is_done() const { return successes_ == size(); }
  // What happened to each command that failed, by its index.
  const std::map<std::size_t, std::string>& failures() const { return failures_; }
  // Lines that are about to run again have not failed yet.
  void forget_failures() { failures_.clear(); }

  std::string counts() const;
  // A line for each of the first so many failures.
  List describe_failures(std::size_t most) const;

 private:
  std::vector<std::int64_t> runs() const;
  void read_file(const std::string& path);

  std::string directory_;
  const Commands& commands_;
  bool exists_ = false;
  std::int64_t latest_read_ = 0;
  std::map<std::string, std::int64_t> bytes_read_;
  std::vector<bool> has_succeeded_;
  std::size_t successes_ = 0;
  std::map<std::size_t, std::string> failures_;
};

}  // namespace roster::command
