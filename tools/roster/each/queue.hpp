// How the workers share a run's list. A node claims a batch of lines in the log, and its workers
// take them one at a time through shared memory, so that the file system sees few operations.
#pragma once

#include "commands.hpp"
#include "files.hpp"

namespace roster::command {

struct Crew {
  std::int64_t node = 0;
  std::int64_t nodes = 1;
  std::int64_t on_node = 1;  // workers
  std::int64_t in_all = 1;
};

// The name of the memory that the workers of a node share.
std::string shared_memory_name(const std::string& token, std::int64_t node);

class Queue {
 public:
  Queue(const std::string& run, const std::string& token, const Crew& crew);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  bool has_begun();
  // Nothing once every line has been claimed. The text lasts until the next call.
  std::optional<Command> take();
  // Of the line that was taken last.
  void finish(const std::string& record);

 private:
  struct Node;
  struct Position {
    std::int64_t offset = 0;  // in the list
    std::int64_t lines = 0;   // before that
  };
  class Turn;

  std::string_view line_at(std::int64_t offset);
  std::string claim_path(std::int64_t number) const;
  std::optional<Position> end_of_claim(std::int64_t number, bool* is_own = nullptr) const;
  void skip_others_claims();
  std::int64_t batch_size(std::int64_t left) const;
  bool give_up(int error);
  bool claim_batch();

  std::string run_;
  std::string memory_name_;
  Crew crew_;
  std::string name_;  // this worker's alone
  Fd hold_;
  Fd memory_;
  Node* node_ = nullptr;
  Fd results_;
  Fd list_;
  std::string window_;
  std::int64_t window_start_ = 0;
};

}  // namespace roster::command
