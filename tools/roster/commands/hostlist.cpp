#include <array>
#include <charconv>

#include "session.hpp"

namespace roster::command {
namespace {

using HostList = Owned<roster_hostlist, roster_hostlist_destroy>;

// No expression stands for standard input.
List expressions(const List& words, std::ptrdiff_t skipped = 0) {
  return std::ssize(words) > skipped ? List(words.begin() + skipped, words.end()) : List{"-"};
}

HostList gather(const List& words, roster_set_operation operation = ROSTER_CONCATENATE) {
  return make<HostList>(roster_hostlist_gather, operation, null_ended(words).data());
}

void print_folded(const HostList& hosts) {
  print(std::string(make<Owned<char, roster_free>>(roster_hostlist_fold, hosts.get()).get()) +
        '\n');
}

void expand(const List& words) {
  const HostList hosts = gather(expressions(words));
  print_from([&](auto sink, void* data) { return roster_hostlist_write(hosts.get(), sink, data); });
}

void fold(const List& words) { print_folded(gather(expressions(words))); }

void count(const List& words) {
  std::int64_t hosts = 0;
  check(roster_hostlist_measure(null_ended(expressions(words)).data(), &hosts));
  print(std::to_string(hosts) + '\n');
}

void nth(const List& words) {
  const std::string word = words.empty() ? "" : words[0];
  std::int64_t index = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), index);
  if (error != std::errc() || *end != '\0')
    fail<UsageError>("expected: hostlist nth I EXPR, with I from 0");
  std::array<char, ROSTER_NAME_SIZE> name{};
  if (roster_hostlist_nth(gather(expressions(words, 1)).get(), index, name.data()) != ROSTER_OK)
    fail(std::string(roster_last_error()) + ", which count from 0");
  print(std::string(name.data()) + '\n');
}

void find(const List& words) {
  if (words.empty()) fail<UsageError>("expected: hostlist find NAME EXPR");
  std::int64_t index = 0;
  check(roster_hostlist_find(gather(expressions(words, 1)).get(), words[0].c_str(), &index));
  if (index == ROSTER_UNKNOWN) fail("'" + words[0] + "' is not in the list");
  print(std::to_string(index) + '\n');
}

template <roster_set_operation operation>
void combine(const List& words) {
  if (words.size() < 2) fail<UsageError>("a set operation needs two lists or more");
  print_folded(gather(words, operation));
}

}  // namespace

void run_hostlist(const Request& request, Session& /*session*/) {
  constexpr std::array operations{expand,
                                  fold,
                                  count,
                                  nth,
                                  find,
                                  combine<ROSTER_UNION>,
                                  combine<ROSTER_INTERSECT>,
                                  combine<ROSTER_MINUS>};
  const List names{"expand", "fold", "count", "nth", "find", "union", "intersect", "minus"};
  operations.at(choose_among("hostlist operation", request.operation, names))(request.words);
}

}  // namespace roster::command
