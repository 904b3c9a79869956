#include "capi/guard.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/sets.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_hostlist {
  HostList hosts;
  std::optional<NameIndex> index;
};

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
    const NameIndex& table = list->index ? *list->index : list->index.emplace(list->hosts);
    *index = Count(table.find(list->hosts, name)).value_or(ROSTER_UNKNOWN);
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
    constexpr std::array operations{unite, intersect, subtract};
    check_index(operation - ROSTER_UNION, operations.size(), "set operation");
    *result = new roster_hostlist{operations[operation - ROSTER_UNION](a->hosts, b->hosts)};
  });
}
