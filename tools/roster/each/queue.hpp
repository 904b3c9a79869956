// How the workers share a run's list. A node claims a batch of lines in the log, and its workers
// take them one at a time through shared memory, so that the file system sees few operations.
// It gives back what is left of a batch that turns out to be slow.
#pragma once

#include "claims.hpp"
#include "commands.hpp"

namespace roster::command {

// How many workers there are, and on which node this one is.
struct WorkerCounts {
  std::int64_t node = 0;
  std::int64_t nodes = 1;
  std::int64_t on_node = 1;  // workers
  std::int64_t in_all = 1;
};

struct QueuedLine {
  std::string_view text;
  std::int64_t number = 0;  // in the file
  std::int64_t index = 0;   // among its commands
};

// The name of the memory that the workers of a node share.
std::string shared_memory_name(const std::string& token, std::int64_t node);

class Queue {
 public:
  Queue(EventLoop& loop, const std::string& work, const std::string& token,
        const WorkerCounts& counts);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  bool has_begun();
  // Nothing once no line is left for this worker, or if `waits` returns false. It calls that while
  // another node may yet give lines back. The text lasts until the next call.
  std::optional<QueuedLine> take(const std::function<bool()>& waits);
  // While its line runs, the worker must call check_batch() at this time.
  const Deadline& next_check() const { return next_check_; }
  void check_batch();
  // The worker is free again.
  void finish();
  // The errno of a full disk that keeps this node from taking more lines, or 0.
  int claim_error() const;

 private:
  struct Node;
  class Lock;

  std::string_view line_at(std::int64_t offset);
  QueuedLine take_from_batch();
  std::int64_t free_workers() const;
  std::int64_t batch_size(std::int64_t left) const;
  void give_back();
  void claim_batch();
  bool expects_more();

  std::string work_;
  std::string memory_name_;
  WorkerCounts counts_;
  Claims claims_;
  Deadline next_check_;
  Descriptor hold_;
  Descriptor memory_;
  Node* node_ = nullptr;
  Descriptor list_;
  std::string window_;
  std::int64_t window_start_ = 0;
};

}  // namespace roster::command
