// Random inputs for the property tests.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <string>
#include <vector>

#include "hostlist/hostlist.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

#define PROPERTY(suite, name)                                \
  void suite##name();                                        \
  TEST(suite, name) { EXPECT_TRUE(rc::check(suite##name)); } \
  void suite##name()

namespace roster::test {

using Names = std::vector<std::string>;

// From `least` to `most`, both included.
inline int pick(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

template <typename Item>
Item one_of(std::initializer_list<Item> items) {
  return *(items.begin() + pick(0, static_cast<int>(items.size()) - 1));
}

// Runs of names that count up or down, across changes of width, with repeats and odd ones.
inline Names random_names() {
  Names names;
  for (int runs = pick(1, 8); runs > 0; --runs) {
    const std::string prefix =
        one_of({"n", "n0", "", "gpu-1-", "r2c", "10.0.0.", "Login", "fe80::"});
    const std::string suffix = one_of({"", "", "", "-ib", ".example.org", "b0"});
    const int width = pick(0, 4);
    const int step = one_of({1, 1, 1, -1, 2, 0});
    const int base = one_of({10, 10, 10, 16});
    std::int64_t value =
        one_of<std::int64_t>({0, 7, 95, 998, 4294967290, 999999999999999990}) + pick(0, 3);
    for (int count = pick(1, 40); count > 0 && value >= 0; --count, value += step) {
      std::string name = prefix;
      append_number(name, value, width, base);
      if (pick(0, 9) > 0 || names.empty()) names.push_back(name + suffix);
    }
    if (pick(0, 4) == 0) names.emplace_back(one_of({"login", "head.example.org", "_"}));
  }
  return names;
}

inline HostList to_list(const Names& names) {
  HostList list;
  for (const std::string& name : names) list.push(name);
  return list;
}

inline Names to_names(const HostList& list) {
  Names names;
  for (const std::string_view name : list) names.emplace_back(name);
  return names;
}

// The message of the Error that `work` throws; empty if it throws none.
std::string error_of(const auto& work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace roster::test
