// The messages that the launcher `shell` sends to each node, over the remote shell's input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace roster::command {

struct Message {
  enum class Kind : char {
    variable = 'v',  // NAME=value, which would be public on a command line
    word = 'w',
    rank = 'r',
    start = 'g',  // the size of the launch
    input = 'i',
    input_end = 'e',
    signal = 's',
  };
  Kind kind;
  std::string text;

  // The kind, the text's length, a colon and the text.
  std::string encoded() const {
    return static_cast<char>(kind) + std::to_string(text.size()) + ':' + text;
  }

  // Takes the first off the front of `bytes`; nothing if that is not complete yet.
  static std::optional<Message> take(std::string_view& bytes) {
    const std::size_t colon = bytes.find(':');
    if (colon == std::string_view::npos) return std::nullopt;
    const std::size_t size = std::stoul(std::string(bytes.substr(1, colon - 1)));
    if (bytes.size() - colon - 1 < size) return std::nullopt;
    Message message{static_cast<Kind>(bytes.front()), std::string(bytes.substr(colon + 1, size))};
    bytes.remove_prefix(colon + 1 + size);
    return message;
  }
};

}  // namespace roster::command
