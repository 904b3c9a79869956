// The user's file of commands.
#pragma once

#include <unordered_map>

#include "commands/api.hpp"

namespace roster::command {

// Below the kernel's limit for one argument.
inline constexpr std::size_t longest_command = 100000;

struct Command {
  std::string_view text;
  std::uint32_t line = 0;  // from 1
  std::uint32_t copy = 0;  // how many lines before it have the same text
};

class Commands {
 public:
  // "-" is standard input.
  explicit Commands(const std::string& path);
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;

  const std::vector<Command>& all() const { return commands_; }
  // The index of that copy of the text, if the file has it. It looks at `line` first.
  std::optional<std::size_t> find(std::string_view text, std::uint32_t copy,
                                  std::int64_t line) const;
  // The same for two files if they have the same commands in the same order.
  std::string fingerprint() const;

 private:
  void add(std::string_view text, std::size_t line);
  void index();

  std::string name_;
  std::string text_;
  std::vector<Command> commands_;
  // Lines of the same text lie together in `by_text_`.
  struct Group {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };
  std::unordered_map<std::string_view, Group> groups_;
  std::vector<std::uint32_t> by_text_;
};

}  // namespace roster::command
