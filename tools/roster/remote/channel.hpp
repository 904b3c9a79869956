// The messages that the launcher `shell` sends to each node, over the remote shell's input.
#pragma once

#include "text/fields.hpp"

namespace roster::command {

// The tasks of one node.
struct NodeOrder {
  List environment;  // which would be public on a command line
  List words;
  List ranks;
  std::int64_t size = 0;
  auto fields() { return std::tie(environment, words, ranks, size); }
};

// Each has one of its members.
struct Message {
  std::optional<NodeOrder> order;
  Text input;  // empty at the end
  int signal = 0;
  auto fields() { return std::tie(order, input, signal); }

  std::string encoded() const {
    std::string bytes;
    append_sized(bytes, to_bytes(*this));
    return bytes;
  }

  // Takes the first off the front of `bytes`; nothing if that is not complete yet.
  static std::optional<Message> take(std::string_view& bytes) {
    std::string_view rest = bytes;
    if (const auto size = take_varint(rest); !size || *size > rest.size()) return std::nullopt;
    return from_bytes<Message>(take_sized(bytes));
  }
};

}  // namespace roster::command
