// The C API in C++ terms: owned handles, and failures that carry an exit status.
#pragma once

#include <roster/launch.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "request.hpp"

namespace roster::command {

inline constexpr int bad_input = 1;
inline constexpr int bad_usage = 2;

// Ends the command with this status, after the message.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// Ends the command with this status, and no message.
struct Exit {
  int status;
};

inline void check(roster_status status) {
  if (status != ROSTER_OK)
    throw Failure(status == ROSTER_ERROR_USAGE ? bad_usage : bad_input, roster_last_error());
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

// The pointers last as long as `words`.
inline std::vector<const char*> null_ended(const Words& words) {
  std::vector<const char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

// Of what roster_job_get_list() gives, which is null if it is not known.
inline std::int64_t length_of_list(const char* const* items) {
  if (items == nullptr) return ROSTER_UNKNOWN;
  std::int64_t count = 0;
  while (items[count] != nullptr) ++count;
  return count;
}

// All that a function such as roster_host_format() lists.
inline Words all_of(const char* (*name_at)(std::int64_t)) {
  Words names;
  while (const char* name = name_at(std::ssize(names))) names.emplace_back(name);
  return names;
}

inline std::size_t choose(const char* what, const std::string& word, const Words& choices) {
  std::int64_t index = 0;
  check(roster_choose(what, word.c_str(), null_ended(choices).data(), &index));
  return index;
}

}  // namespace roster::command
