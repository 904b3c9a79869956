// The ends of pipes and sockets, served by the event loop.
#pragma once

#include "os/descriptors.hpp"
#include "os/event_loop.hpp"

namespace roster {

class PipeReader {
 public:
  // It gets each piece, and then an empty one at the end.
  using Take = std::function<void(std::string_view)>;
  // How many bytes are wanted now.
  using Room = std::function<std::size_t()>;

  // Standard input is only borrowed. It stays blocking, since other processes share it.
  PipeReader(
      EventLoop& loop, Descriptor from, Take take, const Room& room = [] { return SIZE_MAX; });
  PipeReader(const PipeReader&) = delete;
  PipeReader& operator=(const PipeReader&) = delete;
  ~PipeReader() { close(); }

  bool is_open() const { return static_cast<bool>(from_); }
  // Takes what the pipe holds now, whatever the room. False if it is still not empty.
  bool drain();
  // The same, and then ends the stream, though some process may still hold it open.
  void finish();
  void close();

 private:
  bool read(std::size_t most);

  Descriptor from_;
  Take take_;
  Watchers watchers_;
};

// For a descriptor that only this process writes to. Once its reader has gone, it drops all.
class PipeWriter {
 public:
  PipeWriter(
      EventLoop& loop, Descriptor to,
      std::function<void(std::size_t)> on_written = [](std::size_t) {});

  bool is_open() const { return static_cast<bool>(to_); }
  std::size_t size() const { return unsent_.size(); }
  void push(std::string_view bytes);
  void close_when_written();

 private:
  void write();

  Descriptor to_;
  std::function<void(std::size_t)> on_written_;
  std::string unsent_;
  bool is_closing_ = false;
  Watchers watchers_;
};

}  // namespace roster
