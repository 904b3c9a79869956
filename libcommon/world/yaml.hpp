// The little YAML that parameter files and captures need, over libyaml.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "text/source.hpp"

namespace roster {

struct Yaml {
  enum class Kind : std::uint8_t { null, text, list, map };

  Kind kind = Kind::null;
  std::string key;  // within a map
  std::string text;
  std::vector<Yaml> children;
  std::size_t line = 0;

  static Yaml scalar(std::string key, std::string text) {
    return {Kind::text, std::move(key), std::move(text)};
  }

  // Null if this map lacks the key.
  const Yaml* find(std::string_view name) const;
  // These refuse a node of another kind, naming its line. Null is empty.
  const std::string& as_text() const;
  const std::vector<Yaml>& as(Kind wanted) const;
};

// Refuses aliases and deep nesting, which could make a small file cost much.
Yaml read_yaml(Source& source, std::string_view path);

// Any bytes survive: text that is not plain ASCII is tagged !bytes and percent-encoded.
std::string write_yaml(const Yaml& document);

}  // namespace roster
