#include "hostlist/gather.hpp"

#include <algorithm>
#include <functional>

#include "hostlist/expression.hpp"
#include "text/lines.hpp"

namespace roster {
namespace {

void for_each_expression(Expressions expressions,
                         const std::function<void(std::string_view, std::int64_t)>& visit) {
  for (const std::string_view expression : expressions) {
    if (expression != "-") {
      visit(expression, 1);
      continue;
    }
    LineReader(*open_standard_input(), "-").for_each([&](const Line& line) {
      visit(line.text, line.repeats);
    });
  }
}

}  // namespace

std::int64_t count_all(Expressions expressions) {
  std::int64_t count = 0;
  for_each_expression(expressions, [&](std::string_view expression, std::int64_t repeats) {
    count += count_hosts(expression) * repeats;
    if (count > max_nodes) refuse_too_many_hosts();
  });
  return count;
}

HostList concatenate(Expressions expressions) {
  // Several may pass the limit only together.
  if (expressions.size() > 1 && std::ranges::find(expressions, "-") == expressions.end())
    count_all(expressions);
  HostList hosts;
  for_each_expression(expressions, [&](std::string_view expression, std::int64_t repeats) {
    if (repeats > 1 && count_hosts(expression) * repeats > max_nodes) refuse_too_many_hosts();
    for (std::int64_t i = 0; i < repeats; ++i) expand_into(hosts, expression);
  });
  return hosts;
}

}  // namespace roster
