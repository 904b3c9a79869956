#include "capi/guard.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/gather.hpp"
#include "hostlist/index.hpp"
#include "hostlist/sets.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_hostlist {
  HostList hosts;
  std::optional<NameIndex> index;
  bool searched = false;
};

namespace {

HostList combine(HostList a, roster_set_operation operation, const HostList& b) {
  switch (operation) {
    case ROSTER_UNION: return unite(std::move(a), b);
    case ROSTER_INTERSECT: return intersect(a, b);
    case ROSTER_MINUS: return subtract(a, b);
    case ROSTER_CONCATENATE: return append(std::move(a), b);
  }
  fail<UsageError>("there is no set operation ", int{operation});
}

HostList gather(roster_set_operation operation, Expressions expressions) {
  if (operation == ROSTER_CONCATENATE || expressions.empty()) return concatenate(expressions);
  HostList hosts = concatenate(expressions.first(1));
  // Each step goes through the whole result, so short lists wait until they are worth one.
  HostList waiting;
  const auto take_waiting = [&] {
    hosts = combine(std::move(hosts), operation, std::exchange(waiting, {}));
  };
  for (std::size_t i = 1; i < expressions.size(); ++i) {
    HostList next = concatenate(expressions.subspan(i, 1));
    if (waiting.size() + next.size() > max_nodes) take_waiting();
    waiting = waiting.empty() ? std::move(next) : append(std::move(waiting), next);
    if (operation == ROSTER_INTERSECT || waiting.size() >= hosts.size() ||
        i + 1 == expressions.size())
      take_waiting();
  }
  return hosts;
}

// One question is answered sooner by a scan than by building a table.
Position find(roster_hostlist& list, std::string_view name) {
  if (std::exchange(list.searched, true))
    return (list.index ? *list.index : list.index.emplace(list.hosts)).find(list.hosts, name);
  for (std::uint32_t i = 0; i < list.hosts.size(); ++i) {
    if (list.hosts[i] == name) return i;
  }
  return std::nullopt;
}

}  // namespace

roster_status roster_hostlist_gather(roster_set_operation operation, const char* const* expressions,
                                     roster_hostlist** list) {
  return guarded([&] {
    require(list);
    *list = new roster_hostlist{gather(operation, listed(expressions))};
  });
}

roster_status roster_hostlist_measure(const char* const* expressions, int64_t* count) {
  return guarded([&] {
    require(count);
    *count = count_all(listed(expressions));
  });
}

roster_status roster_hostlist_write(const roster_hostlist* list, roster_sink sink, void* data) {
  return guarded([&] {
    require(list);
    write_to(sink, data, [&](Writer& out) { out.write_through(list->hosts.lines()); });
  });
}

roster_status roster_hostlist_parse(const char* expression, roster_hostlist** list) {
  return guarded([&] {
    require(expression, list);
    *list = new roster_hostlist{expand(expression)};
  });
}

void roster_hostlist_destroy(roster_hostlist* list) { delete list; }

int64_t roster_hostlist_count(const roster_hostlist* list) {
  return list != nullptr ? std::ssize(list->hosts) : ROSTER_UNKNOWN;
}

roster_status roster_hostlist_nth(const roster_hostlist* list, int64_t index,
                                  char name[ROSTER_NAME_SIZE]) {
  return guarded([&] {
    require(list, name);
    check_index(index, std::ssize(list->hosts), "host");
    copy_name(list->hosts[index], name);
  });
}

roster_status roster_hostlist_find(roster_hostlist* list, const char* name, int64_t* index) {
  return guarded([&] {
    require(list, name, index);
    *index = Count(find(*list, name)).value_or(ROSTER_UNKNOWN);
  });
}

roster_status roster_hostlist_fold(const roster_hostlist* list, char** expression) {
  return guarded([&] {
    require(list, expression);
    *expression = duplicate(fold(list->hosts));
  });
}

roster_status roster_hostlist_combine(const roster_hostlist* a, roster_set_operation operation,
                                      const roster_hostlist* b, roster_hostlist** result) {
  return guarded([&] {
    require(a, b, result);
    *result = new roster_hostlist{combine(a->hosts, operation, b->hosts)};
  });
}
