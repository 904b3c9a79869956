#include <algorithm>
#include <span>

#include "hostlist/expression.hpp"
#include "hostlist/sets.hpp"
#include "request.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster::command {
namespace {

using Words = std::span<const std::string>;

// No word, or the word "-", stands for standard input.
void for_each_expression(Words words,
                         const std::function<void(std::string_view, std::int64_t)>& visit) {
  const auto read_input = [&] {
    LineReader(*open_file("-"), "-").for_each([&](const Line& line) {
      visit(line.text, line.repeats);
    });
  };
  if (words.empty()) read_input();
  for (const std::string& word : words) word == "-" ? read_input() : visit(word, 1);
}

std::int64_t count_all(Words words) {
  std::int64_t count = 0;
  for_each_expression(words, [&](std::string_view expression, std::int64_t repeats) {
    count += count_hosts(expression) * repeats;
    if (count > max_nodes) refuse_too_many_hosts();
  });
  return count;
}

HostList read_hosts(Words words) {
  // Several words may pass the limit only together.
  if (words.size() > 1 && std::find(words.begin(), words.end(), "-") == words.end())
    count_all(words);
  HostList hosts;
  for_each_expression(words, [&](std::string_view expression, std::int64_t repeats) {
    if (repeats > 1 && count_hosts(expression) * repeats > max_nodes) refuse_too_many_hosts();
    for (std::int64_t i = 0; i < repeats; ++i) expand_into(hosts, expression);
  });
  return hosts;
}

std::string nth(Words words) {
  const auto index = words.empty() ? std::nullopt : to_integer(words[0]);
  if (!index) fail<UsageError>("expected: hostlist nth I EXPR, with I from 0");
  const HostList hosts = read_hosts(words.subspan(1));
  if (*index < 0 || *index >= std::ssize(hosts)) {
    fail("there is no index ", *index, " among ", hosts.size(), " hosts, which count from 0");
  }
  return std::string(hosts[*index]);
}

std::string find(Words words) {
  if (words.empty()) fail<UsageError>("expected: hostlist find NAME EXPR");
  const HostList hosts = read_hosts(words.subspan(1));
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (hosts[i] == words[0]) return cat(i);
  }
  fail(excerpt(words[0]), " is not in the list");
}

std::string combine(Words words, HostList (*operation)(const HostList&, const HostList&)) {
  if (words.size() < 2) fail<UsageError>("a set operation needs two lists or more");
  HostList hosts = read_hosts(words.first(1));
  for (std::size_t i = 1; i < words.size(); ++i)
    hosts = operation(hosts, read_hosts(words.subspan(i, 1)));
  return fold(hosts);
}

std::string one_line(std::string_view operation, Words words) {
  if (operation == "fold") return fold(read_hosts(words));
  if (operation == "count") return cat(count_all(words));
  if (operation == "nth") return nth(words);
  if (operation == "find") return find(words);
  if (operation == "union") return combine(words, unite);
  if (operation == "intersect") return combine(words, intersect);
  if (operation == "minus") return combine(words, subtract);
  fail<UsageError>("hostlist has no operation ", excerpt(operation),
                   suggest(operation, {"expand", "fold", "count", "nth", "find", "union",
                                       "intersect", "minus"}));
}

}  // namespace

void run_hostlist(const Request& request, Session& session) {
  if (request.operation == "expand") {
    session.output().write_through(read_hosts(request.words).lines());
  } else {
    session.output().write(one_line(request.operation, request.words), '\n');
  }
}

}  // namespace roster::command
