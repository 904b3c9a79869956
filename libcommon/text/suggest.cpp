#include "text/suggest.hpp"

#include <algorithm>
#include <numeric>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string_view>& known) {
  word = word.substr(0, 100);
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto a, auto b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
  return nearest == known.end() ? "" : cat("; did you mean '", *nearest, "'?");
}

std::size_t choose(std::string_view what, std::string_view word,
                   const std::vector<std::string_view>& known) {
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (equal_ignoring_case(known[i], word)) return i;
  }
  fail<UsageError>("there is no ", what, ' ', excerpt(word), suggest(word, known));
}

}  // namespace roster
