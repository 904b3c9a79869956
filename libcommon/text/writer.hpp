// Collects output and passes it on in large pieces, so that a huge result is never held whole.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "text/error.hpp"

namespace roster {

class Writer {
 public:
  using Drain = std::function<void(std::string_view)>;

  explicit Writer(Drain drain) : drain_(std::move(drain)) {}

  template <typename... Pieces>
  void write(const Pieces&... pieces) {
    (detail::append_piece(buffer_, pieces), ...);
    if (buffer_.size() >= piece_bytes) flush();
  }

  // For text that is large already, and not worth copying.
  void write_through(std::string_view text) {
    flush();
    drain_(text);
  }

  void flush() {
    if (!buffer_.empty()) drain_(buffer_);
    buffer_.clear();
  }

 private:
  static constexpr std::size_t piece_bytes = std::size_t{64} << 10;

  Drain drain_;
  std::string buffer_;
};

}  // namespace roster
