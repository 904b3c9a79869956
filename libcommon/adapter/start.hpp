// A start or a shell as a C++ plugin sees it: the tasks, and the line that it writes.
#pragma once

#include <set>
#include <span>

#include "adapter/host.hpp"

namespace roster::plugin {

class Start {
 public:
  using Counts = std::span<const std::int64_t>;

  explicit Start(const Host& host);

  const roster_launch* operator->() const { return launch_; }
  bool is(unsigned flags) const { return (launch_->flags & flags) == flags; }
  std::span<const char* const> names() const { return {launch_->names, nodes()}; }
  Counts tasks() const { return {launch_->tasks, nodes()}; }
  std::size_t nodes() const { return launch_->node_count; }
  std::int64_t total() const;
  // Whether each node has as many tasks, and whether its ranks all come before the next node's.
  bool is_even() const;
  bool is_in_node_order() const;

  // So many ranks on this node, and then so many on the next.
  struct Turn {
    std::int64_t node;
    std::int64_t tasks;
    bool operator==(const Turn&) const = default;
  };
  // The fewest turns that give the order of all ranks when they are repeated.
  struct Round {
    std::vector<Turn> turns;
    std::int64_t repeats;
  };
  Round round() const;

  // The names of the variables that hold on other hosts too.
  List variables() const;
  // The path of a library that a program loads, whose name starts so; empty if there is none.
  std::string_view library(std::string_view start) const;

  // ROSTER_TRAIT_REDIRECTED if one of the user's flags starts like one of these, and else 0.
  int redirected_by(std::initializer_list<const char*> flags) const;

  // Empty if PATH lacks it.
  std::string_view find(const char* program) const;
  void add(const List& words) const;
  void add_command() const;
  // The path of a file with this text, repeated so often.
  std::string file(const std::string& text, std::int64_t repeats = 1) const;
  void set(const std::string& name, const std::string& value) const;
  // Does nothing if it is not set.
  void unset(const std::string& name) const;

 private:
  const Host& host_;
  const roster_launch* launch_;
  mutable std::set<std::string, std::less<>> unset_;
};

// Past this a list goes into a file, well before the kernel would refuse it.
inline constexpr std::size_t longest_word = 32 << 10;

// For a shell that takes these words, the node's name, `then`, and the code.
Outcome remote_shell(const Host& host, const List& words, const List& then = {});

Outcome not_on_path(std::string_view program);

}  // namespace roster::plugin
