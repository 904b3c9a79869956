// After the mark and the token, a line has "CHECKSUM RANK SENDER NUMBER KIND DATA". The data is
// percent-encoded, and cut into numbered pieces, of which all but the last have the kind '+'.
#include "event.hpp"

#include "inherit/record.hpp"
#include "text/strings.hpp"

namespace roster::command {
namespace {

constexpr std::size_t piece_bytes = EventEncoder::longest_line - 100;
constexpr char continued = '+';

bool is_no_control(char c) { return static_cast<unsigned char>(c) >= ' '; }
bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

}  // namespace

std::string EventEncoder::encode(Event::Kind kind, std::string_view data) {
  // A launcher that takes only text is then spared all but what the tasks print.
  const bool is_printed = kind == Event::Kind::output || kind == Event::Kind::errors;
  const std::string text = percent_encoded(data, is_printed ? is_no_control : is_plain_ascii);
  // These are written among the program's own output, and have no number that could be missed.
  const bool may_get_lost = kind == Event::Kind::signalled || kind == Event::Kind::input_taken;
  // An empty line ends any unfinished one of the task's, which would count toward the length.
  std::string lines = start_ + '\n';
  for (std::size_t at = 0; at == 0 || at < text.size(); at += piece_bytes) {
    const std::string body =
        cat(source_, ' ', may_get_lost ? 0 : ++pieces_, ' ',
            at + piece_bytes < text.size() ? continued : static_cast<char>(kind),
            std::string_view(text).substr(at, piece_bytes));
    lines += cat(start_, checksum_of(body), ' ', body, '\n');
  }
  return lines;
}

void EventDecoder::take(std::string_view piece) {
  std::string_view rest = unread_ += piece;
  for (std::size_t from = 0;;) {
    const std::size_t mark = std::min(rest.find(event_mark, from), rest.size());
    const std::string_view candidate = rest.substr(mark);
    const bool may_grow = !piece.empty() && start_.starts_with(candidate);
    if (!candidate.empty() && !may_grow && !candidate.starts_with(start_)) {
      from = mark + 1;
      continue;
    }
    if (mark > 0) actions_.on_text(rest.substr(0, mark));
    rest = candidate;
    from = 0;
    // A line that was cut ends where another begins.
    const std::string_view line = rest.substr(0, EventEncoder::longest_line);
    const std::size_t end = std::min({line.find('\n'), line.find(event_mark, 1), line.size()});
    if (end == rest.size()) break;
    take_line(line.substr(start_.size(), end - start_.size()));
    rest.remove_prefix(rest[end] == '\n' ? end + 1 : end);
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void EventDecoder::take_line(std::string_view line) {
  const auto take_number = [&] {
    const auto [word, rest] = cut(line, ' ');
    line = rest;
    return to_integer(word).value_or(-1);
  };
  if (const std::int64_t sum = take_number(); sum != checksum_of(line)) return;
  const std::int64_t rank = take_number();
  const std::int64_t sender = take_number();
  const std::int64_t number = take_number();
  if (rank < 0 || rank > max_ranks || line.empty()) return;
  Source unnumbered;
  Source& source = number == 0 ? unnumbered : sources_[2 * rank + (sender == 0 ? 0 : 1)];

  const bool follows_gap = number != 0 && std::exchange(source.pieces, number) != number - 1;
  if (follows_gap) source.data.clear();
  if (follows_gap && !std::exchange(source.has_loss, true)) actions_.on_loss(rank);
  source.data += line.substr(1);
  if (line.front() == continued) return;
  const auto kind = static_cast<Event::Kind>(line.front());
  const std::string data = std::exchange(source.data, {});
  if (!source.has_loss || kind == Event::Kind::ended)
    actions_.on_event({kind, rank, percent_decoded(data)});
}

}  // namespace roster::command
