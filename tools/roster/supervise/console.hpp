// The standard output and error of a process that looks after a launch.
#pragma once

#include <array>
#include <set>

#include "observer.hpp"
#include "os/output_queue.hpp"

namespace roster::command {

class Console final : public Observer {
 public:
  // How much each stream has been given.
  using Position = std::array<std::uint64_t, 2>;

  // The `warnings` have been shown already.
  Console(EventLoop& loop, const List& warnings);

  void on_event(const Event& event) override;
  void on_text(int stream, std::string_view text) override;
  void on_message(std::string_view message) override;
  std::uint64_t backlog() const override { return queues_[0].size() + queues_[1].size(); }
  bool has_failed() const override { return error() != 0; }
  int error() const { return queues_[0].error() != 0 ? queues_[0].error() : queues_[1].error(); }

  Position position() const { return {queues_[0].pushed(), queues_[1].pushed()}; }
  bool has_written(const Position& position) const {
    return queues_[0].written() >= position[0] && queues_[1].written() >= position[1];
  }

  // On a terminal, this stays below all other text. An empty one removes it.
  void show_status(std::string line);

 private:
  void push(int stream, std::string_view text);

  // Where both streams are one file, one queue keeps their order, and their lines apart.
  bool is_one_file_;
  std::array<OutputQueue, 2> queues_;
  std::set<std::string> warned_;
  bool is_mid_line_ = false;  // of standard error
  std::string status_;
};

}  // namespace roster::command
