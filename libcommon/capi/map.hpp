#pragma once

#include <set>

#include "rankmap/map.hpp"

struct roster_map {
  roster::Map map;
  mutable std::set<std::string> names;  // those that were handed out
};
