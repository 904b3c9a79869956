// Failures, and the pieces that their messages are made of.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace roster {

namespace detail {
inline void append_piece(std::string& out, std::string_view piece) { out += piece; }
inline void append_piece(std::string& out, char piece) { out += piece; }
void append_piece(std::string& out, std::integral auto piece) { out += std::to_string(piece); }
}  // namespace detail

template <typename... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string out;
  (detail::append_piece(out, pieces), ...);
  return out;
}

// Bad input or a broken job.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
};

// A request that makes no sense whatever the job is.
class UsageError : public Error {
 public:
  using Error::Error;
};

template <typename Kind = Error, typename... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Pieces&... pieces) {
  throw Kind(cat(pieces...));
}

// Runs `work`, and puts "WHERE: " before the message of any Error from it.
template <typename Work>
decltype(auto) within(std::string_view where, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    fail<UsageError>(where, ": ", error.what());
  } catch (const Error& error) {
    fail(where, ": ", error.what());
  }
}

// Input made fit for a terminal: escaped, and cut to about `most` bytes.
std::string printable(std::string_view input, std::size_t most = 200);

// A short piece of input, in quotes.
std::string excerpt(std::string_view input);

}  // namespace roster
