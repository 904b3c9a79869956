#include "text/lines.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "text/bytes.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Most files are a few lines; a large one is best read in pieces that stay in the cache.
constexpr std::size_t first_piece_bytes = std::size_t{8} << 10;
constexpr std::size_t piece_bytes = std::size_t{128} << 10;

// Printable ASCII with no comment, as nearly every line is. Looks at eight bytes at a time.
bool is_ordinary(std::string_view line) {
  if (line.size() < 8) {
    return std::all_of(line.begin(), line.end(), [](char c) { return c > '#' && c <= '~'; });
  }
  std::uint64_t suspects = 0;
  for (std::size_t at = 0; at < line.size(); at += 8) {
    const std::uint64_t bytes = load_eight(line.data() + std::min(at, line.size() - 8));
    // A byte's top bit ends up set if it is not ASCII, is below a blank, or is #.
    suspects |= bytes | (bytes - ' ' * each_byte) | ((bytes ^ '#' * each_byte) - each_byte);
  }
  return (suspects & 0x80 * each_byte) == 0;
}

}  // namespace

void refuse_binary(std::string_view bytes) {
  const bool alternating = bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0') &&
                           (bytes.size() < 4 || (bytes[2] == '\0') == (bytes[0] == '\0'));
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") || alternating) {
    fail("this is UTF-16 text; save it as UTF-8, or convert it with iconv");
  }
  if (bytes.find('\0') != std::string_view::npos) fail("found a NUL byte; this is no text file");
}

std::string read_text(Source& source, std::string_view path) {
  std::string text;
  LineReader(source, path, Comments::keep).for_each([&](const Line& line) {
    for (std::int64_t i = 0; i < line.repeats; ++i) text.append(line.text) += '\n';
  });
  return text;
}

LineReader::LineReader(Source& source, std::string_view path, Comments comments)
    : source_(source), path_(path), comments_(comments), buffer_(first_piece_bytes, '\0') {}

std::optional<Line> LineReader::next() {
  for (std::size_t searched = 0;;) {
    number_ = next_number_;
    const std::size_t end = unread_.find('\n', searched);
    if (end == std::string_view::npos) {
      searched = unread_.size();
      if (refill()) continue;
      return std::nullopt;
    }
    searched = 0;
    const std::string_view text = clean(unread_.substr(0, end));
    const std::int64_t repeats = take_repeats(end + 1);
    next_number_ += repeats;
    if (!text.empty()) return Line{text, repeats, number_};
  }
}

// Moves the unfinished line to the front of the buffer and reads on behind it.
bool LineReader::refill() {
  if (ended_) return false;
  const std::size_t kept = unread_.size();
  if (kept > 0 && unread_.data() != buffer_.data()) {
    std::memmove(buffer_.data(), unread_.data(), kept);
  }
  if (kept == buffer_.size()) {
    refuse_binary(buffer_);
    if (kept > max_line_bytes) fail("the line is longer than the limit of 64 MiB");
    buffer_.resize(std::min(2 * kept, max_line_bytes + 1));
  } else if (total_bytes_ >= first_piece_bytes && buffer_.size() < piece_bytes) {
    buffer_.resize(piece_bytes);
  }
  std::size_t got = source_.read(buffer_.data() + kept, buffer_.size() - kept);
  total_bytes_ += got;
  if (total_bytes_ > max_file_bytes) throw FileError(path_, EFBIG);
  if (got == 0) {
    ended_ = true;
    buffer_[kept] = '\n';
    got = 1;
  }
  unread_ = std::string_view(buffer_).substr(0, kept + got);
  return true;
}

// N equal lines are text that equals itself one line further on, and a node file gives most
// hosts the same N, so one memcmp usually takes the whole run.
std::int64_t LineReader::take_repeats(std::size_t length) {
  const char* start = unread_.data();
  std::size_t lines = 1;
  if (usual_repeats_ > 1 && usual_repeats_ * length <= unread_.size() &&
      std::memcmp(start, start + length, (usual_repeats_ - 1) * length) == 0) {
    lines = usual_repeats_;
  }
  while ((lines + 1) * length <= unread_.size() &&
         equal_short({start, length}, {start + lines * length, length})) {
    ++lines;
  }
  unread_.remove_prefix(lines * length);
  usual_repeats_ = lines;
  return static_cast<std::int64_t>(lines);
}

std::string_view LineReader::clean(std::string_view line) const {
  if (is_ordinary(line)) return trim(line);

  refuse_binary(line);
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  line = trim(line);
  if (line.find('\r') != std::string_view::npos) {
    fail("lines end in a bare carriage return; save the file with LF or CRLF line ends");
  }
  return comments_ == Comments::strip ? trim(cut(line, '#').first) : line;
}

}  // namespace roster
