// Values that may be unknown.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace roster {

using Count = std::optional<std::int64_t>;
using Text = std::optional<std::string>;
using List = std::vector<std::string>;
using Warnings = List;
using TextMap = std::map<std::string, std::string>;

// The smaller of those that are known.
inline Count least(Count a, Count b) { return a && b ? std::min(a, b) : std::max(a, b); }

// Deals `things` evenly and in order: one taker's, from the first to before the second. Where they
// are fewer than the takers, neighbours share one.
inline std::pair<std::int64_t, std::int64_t> deal(std::int64_t things, std::int64_t takers,
                                                  std::int64_t taker) {
  const std::int64_t first = taker * things / takers;
  return {first, std::max((taker + 1) * things / takers, first + 1)};
}

inline List to_list(const std::vector<std::string_view>& texts) {
  return {texts.begin(), texts.end()};
}

// The pointers last as long as `texts`.
inline std::vector<const char*> null_ended(const List& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

inline Text text_or_nothing(const char* text) { return text != nullptr ? Text(text) : Text(); }

}  // namespace roster
