// The C API in C++ terms: owned handles, and failures as exceptions.
#pragma once

#include <roster/launch.h>

#include <functional>
#include <memory>

#include "request.hpp"
#include "text/error.hpp"
#include "text/suggest.hpp"

namespace roster::command {

// Ends the command with this status, and no message.
struct Exit {
  int status;
};

inline void check(roster_status status) {
  if (status == ROSTER_ERROR_USAGE) throw UsageError(roster_last_error());
  if (status != ROSTER_OK) throw Error(roster_last_error());
}

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
template <typename Handle, auto destroy>
using Owned = std::unique_ptr<Handle, Destroy<destroy>>;

// Calls a function whose last argument returns a new handle.
template <typename Owner>
Owner make(auto function, auto... arguments) {
  typename Owner::pointer handle = nullptr;
  check(function(arguments..., &handle));
  return Owner(handle);
}

inline const char* or_null(const Text& text) { return text ? text->c_str() : nullptr; }

// Of what roster_job_get_list() gives, which is null if it is not known.
inline std::int64_t length_of_list(const char* const* items) {
  if (items == nullptr) return ROSTER_UNKNOWN;
  std::int64_t count = 0;
  while (items[count] != nullptr) ++count;
  return count;
}

// All that a function such as roster_host_format() lists.
inline List all_of(const char* (*name_at)(std::int64_t)) {
  List names;
  while (const char* name = name_at(std::ssize(names))) names.emplace_back(name);
  return names;
}

inline std::size_t choose_among(const char* what, const std::string& word, const List& choices) {
  return choose(what, word, {choices.begin(), choices.end()});
}

}  // namespace roster::command
