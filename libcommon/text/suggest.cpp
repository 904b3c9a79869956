#include "text/suggest.hpp"

#include <algorithm>
#include <numeric>

#include "text/error.hpp"
#include "text/strings.hpp"
#include "text/values.hpp"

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

// A list of more than these would bury the message.
constexpr std::size_t most_listed = 24;

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string_view>& known) {
  word = word.substr(0, 100);
  // Of equally near words, the one with the longer common start is the better guess.
  const auto nearest = std::ranges::min_element(known, {}, [&](std::string_view each) {
    return std::pair(edit_distance(word, each), word.end() - std::ranges::mismatch(word, each).in1);
  });
  if (nearest == known.end()) return "";
  const bool is_typo = edit_distance(word, *nearest) <= (word.size() + 1) / 2;
  return is_typo || known.size() > most_listed ? cat("; did you mean '", *nearest, "'?") : "";
}

std::size_t choose(std::string_view what, std::string_view word,
                   const std::vector<std::string_view>& known) {
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (equal_ignoring_case(known[i], word)) return i;
  }
  std::string advice = suggest(word, known);
  if (advice.empty() && !known.empty())
    advice = "; the choices are " + join(List(known.begin(), known.end()), ", ");
  fail<UsageError>("there is no ", what, ' ', excerpt(word), advice);
}

}  // namespace roster
