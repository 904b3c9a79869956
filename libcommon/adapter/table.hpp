// Turns a C++ plugin's functions into the constant C table that a host loads.
#pragma once

#include <array>
#include <new>

#include "adapter/host.hpp"

namespace roster::plugin {

// The one place where a plugin's exceptions stop. Reporting them allocates nothing.
template <typename Read>
int guarded(const roster_host* table, const Read& read) noexcept {
  if (table == nullptr || table->abi_major != ROSTER_PLUGIN_ABI_MAJOR ||
      table->size < offsetof(roster_host, last_error) + sizeof table->last_error) {
    return ROSTER_BROKEN;
  }
  try {
    const Outcome outcome = read(Host(*table));
    if (!outcome.why_not_mine) return ROSTER_READ;
    table->explain(table->context, outcome.why_not_mine->c_str());
    return ROSTER_NOT_MINE;
  } catch (const std::bad_alloc&) {
    table->explain(table->context, ROSTER_OUT_OF_MEMORY);
  } catch (const std::exception& error) {
    table->explain(table->context, error.what());
  } catch (...) {
    table->explain(table->context, "an unknown failure");
  }
  return ROSTER_BROKEN;
}

template <Outcome (*read)(const Host&)>
constexpr roster_reader reader(int role, const char* name, int priority) {
  const auto call = [](const roster_reader* self, const roster_host* host) {
    return guarded(host, [&](const Host& adapted) {
      const bool starts = self->role == ROSTER_ROLE_START || self->role == ROSTER_ROLE_SHELL;
      const bool has_tasks = ROSTER_HAS(host, add_file) && host->launch != nullptr;
      return starts && !has_tasks ? not_mine("there are no tasks to start") : read(adapted);
    });
  };
  return {sizeof(roster_reader), role, name, priority, call, nullptr};
}

constexpr roster_parameter parameter(int type, const char* key, const char* default_value,
                                     const char* choices, const char* help) {
  return {sizeof(roster_parameter), type, key, default_value, choices, help};
}

// The NULL-ended list of pointers to a constant array's elements.
template <const auto& items>
inline constexpr auto pointers_to = [] {
  std::array<decltype(items.data()), items.size() + 1> pointers{};
  for (std::size_t i = 0; i < items.size(); ++i) pointers[i] = &items[i];
  return pointers;
}();

inline constexpr std::array<roster_parameter, 0> no_parameters{};

template <const auto& readers, const auto& parameters = no_parameters>
constexpr roster_plugin table(const char* name, const char* placing_variables,
                              const char* job_launchers = nullptr,
                              const char* node_launchers = nullptr) {
  return {ROSTER_PLUGIN_ABI_MAJOR,
          sizeof(roster_plugin),
          name,
          ROSTER_VERSION_TEXT,
          pointers_to<parameters>.data(),
          pointers_to<readers>.data(),
          placing_variables,
          job_launchers,
          node_launchers};
}

}  // namespace roster::plugin

// ROSTER_PLUGIN("name", readers) or ROSTER_PLUGIN("name", readers, parameters), at file scope.
#define ROSTER_PLUGIN(name, ...) ROSTER_PLUGIN_PLACED_BY(nullptr, name, __VA_ARGS__)
// The same with the table's placing_variables.
#define ROSTER_PLUGIN_PLACED_BY(variables, name, ...)                                            \
  const roster_plugin* roster_plugin_query() {                                                   \
    static constexpr roster_plugin plugin = roster::plugin::table<__VA_ARGS__>(name, variables); \
    return &plugin;                                                                              \
  }
