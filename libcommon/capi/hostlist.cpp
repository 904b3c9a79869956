#include <array>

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

HostList append(const HostList& a, const HostList& b) {
  HostList both = a;
  for (const std::string_view name : b) both.push_trusted(name);
  return both;
}

auto* function_for(roster_set_operation operation) {
  constexpr std::array operations{unite, intersect, subtract, append};
  check_index(operation - ROSTER_UNION, operations.size(), "set operation");
  return operations[operation - ROSTER_UNION];
}

HostList gather(roster_set_operation operation, Expressions expressions) {
  const auto combine = function_for(operation);
  if (operation == ROSTER_CONCATENATE || expressions.empty()) return concatenate(expressions);
  HostList hosts = concatenate(expressions.first(1));
  for (std::size_t i = 1; i < expressions.size(); ++i)
    hosts = combine(hosts, concatenate(expressions.subspan(i, 1)));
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
    *result = new roster_hostlist{function_for(operation)(a->hosts, b->hosts)};
  });
}
