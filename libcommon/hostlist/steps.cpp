#include "hostlist/steps.hpp"

#include <vector>

#include "hostlist/hostlist.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

struct Stepped {
  std::string_view before;  // the text since the last such range
  std::size_t width;
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

}  // namespace

std::string without_steps(std::string_view expression) {
  constexpr auto npos = std::string_view::npos;
  std::vector<Stepped> ranges;
  std::int64_t numbers = 0;
  std::string_view rest = expression;
  for (std::size_t slash = 0; (slash = rest.find('/')) != npos;) {
    const std::size_t start = rest.find_last_of("[,", slash) + 1;
    const std::size_t end = std::min(rest.find_first_of(",]", slash), rest.size());
    const auto [low, high] = cut(rest.substr(start, slash - start), '-');
    if (start == 0 || !all_digits(low) || !all_digits(high)) break;
    const auto first = to_integer(low);
    const auto last = to_integer(high);
    const auto step = to_integer(rest.substr(slash + 1, end - slash - 1));
    if (!first || last < first || step < 1 || low.size() > max_name_bytes)
      fail("bad host list ", excerpt(expression), ": expected LOW-HIGH/STEP, with a step from 1");
    if ((*last - *first) / *step >= max_nodes - numbers) refuse_too_many_hosts();
    ranges.push_back(
        {rest.substr(0, start), low.size(), *first, *step, (*last - *first) / *step + 1});
    numbers += ranges.back().count;
    rest.remove_prefix(end);
  }

  std::string plain;
  for (const Stepped& range : ranges) {
    plain += range.before;
    for (std::int64_t i = 0; i < range.count; ++i)
      append_number(i > 0 ? plain += ',' : plain, range.first + i * range.step, range.width);
  }
  return plain += rest;
}

}  // namespace roster
