// Reads a text file of any size by lines, however it was saved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "text/source.hpp"

namespace roster {

enum class Comments : std::uint8_t { strip, keep };

struct Line {
  std::string_view text;  // trimmed, never empty; valid until the next line is read
  std::int64_t repeats;   // how many identical lines in a row it stands for
  std::int64_t number;    // of the first of them, from 1
};

class LineReader {
 public:
  LineReader(Source& source, std::string_view path, Comments comments = Comments::strip);

  // Calls `visit(Line)` to the end of the file. An Error from it gains the file and line.
  // A long run of identical lines may arrive as several Lines.
  template <typename Visit>
  void for_each(const Visit& visit) {
    try {
      while (const auto line = next()) visit(*line);
    } catch (const FileError&) {
      throw;
    } catch (const Error& error) {
      fail(file_label(path_), ", line ", number_, ": ", error.what());
    }
  }

 private:
  std::optional<Line> next();
  bool refill();
  std::int64_t take_repeats(std::size_t length);
  std::string_view clean(std::string_view line) const;

  Source& source_;
  std::string path_;
  Comments comments_;
  std::string buffer_;
  std::string_view unread_;
  std::uint64_t total_bytes_ = 0;
  std::int64_t number_ = 1;
  std::int64_t next_number_ = 1;
  std::size_t usual_repeats_ = 1;
  bool ended_ = false;
};

// All its lines, trimmed. Unlike read_all, it refuses at once a file that is no text.
std::string read_text(Source& source, std::string_view path);

// Refuses bytes that no text file holds, naming the likely cause.
void refuse_binary(std::string_view bytes);

}  // namespace roster
