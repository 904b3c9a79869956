// JSON from a scheduler, which may be damaged or hold secrets.
#pragma once

#include <nlohmann/json.hpp>

#include "text/error.hpp"

namespace roster::plugin {

using Json = nlohmann::json;

// The parser spends memory on each level, and its own way to stop it takes quadratic time.
inline void refuse_deep_nesting(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
    if (depth > deepest) fail("it is nested more deeply than the limit of ", deepest);
  }
}

// Returns `read(document)`. A fault is an Error that says "expected WHAT", and quotes none of the
// text.
template <typename Read>
auto read_json(std::string_view text, const char* what, const Read& read) {
  refuse_deep_nesting(text);
  try {
    return read(Json::parse(text));
  } catch (const Json::exception&) {
    fail("expected ", what);
  }
}

}  // namespace roster::plugin
