// Output that may block: to a file, or to a stream that other processes share, and that therefore
// cannot be made non-blocking. A thread does the writing, so the event loop never waits for it.
#pragma once

#include <cstdio>
#include <deque>

#include "os/descriptors.hpp"
#include "os/event_loop.hpp"

namespace roster {

class OutputQueue {
 public:
  // It runs in the thread, and returns 0 or an errno value.
  using Write = std::function<int(int descriptor, std::string_view bytes)>;

  explicit OutputQueue(EventLoop& loop, Write write = write_all);
  OutputQueue(const OutputQueue&) = delete;
  OutputQueue& operator=(const OutputQueue&) = delete;
  // It drops what is left, and does not wait for a write that is stuck.
  ~OutputQueue();

  // What is pushed at once is written at once. Past a few mebibytes it waits in a temporary file.
  void push(int descriptor, std::string_view bytes);

  std::uint64_t pushed() const { return pushed_; }
  std::uint64_t written() const { return written_; }
  std::uint64_t size() const { return error_ != 0 ? 0 : pushed_ - written_; }
  // After an error, nothing more is written.
  int error() const { return error_; }

 private:
  struct Chunk {
    int descriptor = -1;
    std::string bytes;
    std::size_t bytes_in_file = 0;
  };
  struct Thread;

  void start_thread();
  void write_next();

  Write write_;
  std::shared_ptr<Thread> thread_;
  std::deque<Chunk> chunks_;
  bool is_writing_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> overflow_{nullptr, std::fclose};
  off_t overflow_read_ = 0;
  std::uint64_t pushed_ = 0;
  std::uint64_t written_ = 0;
  int error_ = 0;
  Watchers watchers_;
};

}  // namespace roster
