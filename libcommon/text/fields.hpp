// Structs as bytes, with tagged fields. A reader skips the tags that it does not know, and takes a
// field that is missing for zero or empty.
//
// A struct lists its members in `auto fields() { return std::tie(a, b); }`. A member's tag is its
// position there, so in a struct that is stored, add new members at the end and remove none.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>

#include "text/coding.hpp"
#include "text/error.hpp"
#include "text/values.hpp"

namespace roster {

// A piece is its length and then its bytes.
inline void append_sized(std::string& out, std::string_view piece) {
  append_varint(out, piece.size());
  out += piece;
}

inline std::uint64_t take_unsigned(std::string_view& bytes) {
  if (const auto number = take_varint(bytes)) return *number;
  fail("it is cut off");
}

inline std::string_view take_sized(std::string_view& bytes) {
  const std::uint64_t size = take_unsigned(bytes);
  if (size > bytes.size()) fail("it is cut off");
  const std::string_view piece = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return piece;
}

inline void append_field(std::string& out, std::uint64_t tag, std::string_view bytes) {
  if (bytes.empty()) return;
  append_varint(out, tag);
  append_sized(out, bytes);
}

// A number is LEB128. A list, a map or an optional value is a piece for each of its items.
template <typename Value>
std::string to_bytes(const Value& value) {
  std::string out;
  if constexpr (std::is_scalar_v<Value>) {
    if (value != Value()) append_varint(out, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    out = value;
  } else if constexpr (requires { value.has_value(); }) {
    if (value) append_sized(out, to_bytes(*value));
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [key, item] : value) {
      append_sized(out, to_bytes(key));
      append_sized(out, to_bytes(item));
    }
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : value) append_sized(out, to_bytes(item));
  } else {
    std::uint64_t tag = 0;
    std::apply([&](const auto&... field) { (append_field(out, ++tag, to_bytes(field)), ...); },
               const_cast<Value&>(value).fields());
  }
  return out;
}

template <typename Value>
Value from_bytes(std::string_view bytes) {
  Value value{};
  if constexpr (std::is_scalar_v<Value>) {
    if (!bytes.empty()) value = static_cast<Value>(take_unsigned(bytes));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = bytes;
  } else if constexpr (requires { value.has_value(); }) {
    if (!bytes.empty()) value = from_bytes<typename Value::value_type>(take_sized(bytes));
  } else if constexpr (requires { typename Value::mapped_type; }) {
    while (!bytes.empty()) {
      auto& item = value[from_bytes<typename Value::key_type>(take_sized(bytes))];
      item = from_bytes<typename Value::mapped_type>(take_sized(bytes));
    }
  } else if constexpr (requires { value.begin(); }) {
    while (!bytes.empty())
      value.push_back(from_bytes<typename Value::value_type>(take_sized(bytes)));
  } else {
    std::array<std::string_view, std::tuple_size_v<decltype(value.fields())>> pieces;
    while (!bytes.empty()) {
      const std::uint64_t index = take_unsigned(bytes) - 1;
      const std::string_view piece = take_sized(bytes);
      if (index < pieces.size()) pieces[index] = piece;
    }
    auto piece = pieces.begin();
    std::apply(
        [&]<typename... Field>(Field&... field) { ((field = from_bytes<Field>(*piece++)), ...); },
        value.fields());
  }
  return value;
}

// The same as a word of a command line, or as a line of text.
std::string to_word(const auto& value) { return base64_encoded(to_bytes(value)); }
template <typename Value>
Value from_word(std::string_view word) {
  return from_bytes<Value>(base64_decoded(word));
}

}  // namespace roster
