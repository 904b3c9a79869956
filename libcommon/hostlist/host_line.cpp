#include "hostlist/host_line.hpp"

#include <algorithm>
#include <initializer_list>

#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> known) {
  return std::any_of(known.begin(), known.end(),
                     [&](std::string_view word) { return equal_ignoring_case(key, word); });
}

void set_slots(Mention& mention, std::string_view count) {
  if (mention.counted) fail("expected one slot count, found a second: ", excerpt(count));
  mention.slots = parse_integer(count, 1);
  mention.counted = true;
}

// The digits before GNU parallel's "/" or Julia's "*"; else nothing.
std::string_view leading_count(std::string_view text) {
  const std::size_t mark = text.find_first_not_of("0123456789");
  return mark != npos && (text[mark] == '/' || text[mark] == '*') ? text.substr(0, mark) : "";
}

// Reads "[user@]HOSTS[:N]", "HOSTS*N", or "N/HOST" and "N*HOST", where a port may follow.
// An IPv6 address takes a number only in brackets: "[::1]:2".
Mention parse_host(std::string_view word) {
  Mention mention;
  const std::string_view first = leading_count(word);
  if (!first.empty()) {
    set_slots(mention, first);
    word.remove_prefix(first.size() + 1);
  } else if (const std::size_t star = word.find('*'); star != npos) {
    set_slots(mention, word.substr(star + 1));
    word = word.substr(0, star);
  }
  const auto take_number = [&](std::string_view number) {
    if (first.empty() || !all_digits(number)) set_slots(mention, number);
  };
  if (const std::size_t at = word.find('@'); at != npos && at > 0) word.remove_prefix(at + 1);
  const std::size_t colon = word.find(':');
  const std::size_t close = word.find(']');
  if (word == ":" && !first.empty()) {
    word = "localhost";
  } else if (word.starts_with('[') && colon < close && close != npos) {
    const std::string_view rest = word.substr(close + 1);
    if (!rest.empty() && rest.front() != ':') fail("expected [ADDRESS]:N, found ", excerpt(word));
    if (!rest.empty()) take_number(rest.substr(1));
    word = word.substr(1, close - 1);
  } else if (colon != npos && colon == word.rfind(':')) {
    take_number(word.substr(colon + 1));
    word = word.substr(0, colon);
  }
  mention.name = word;
  return mention;
}

// "a:2,n[1,3]:4" has two items.
void visit_items(std::string_view list, const std::function<void(std::string_view)>& visit) {
  std::size_t start = 0;
  bool in_brackets = false;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (!in_brackets && (list[i] == ',' || is_blank(list[i])))) {
      if (i > start) visit(list.substr(start, i - start));
      start = i + 1;
    } else if (list[i] == '[' || list[i] == ']') {
      in_brackets = list[i] == '[';
    }
  }
}

// Reads what follows the host: a bare count, and KEY=VALUE with or without blanks.
void parse_settings(Mention& mention, std::string_view rest) {
  for (rest = trim(rest); !rest.empty(); rest = trim(rest)) {
    const std::string_view found = rest;
    if (is_digit(rest.front())) {
      set_slots(mention, take_word(rest));
      continue;
    }
    const auto [before, after] = cut(rest, '=');
    const std::string_view key = before.size() == rest.size() ? "" : trim(before);
    rest = after;
    const std::string_view value = take_word(rest);
    if (is_one_of(key, {"slots", "count", "cpu"})) {
      set_slots(mention, value);
    } else if (is_one_of(key, {"max_slots", "max-slots"})) {
      mention.max_slots = parse_integer(value, 1);
    } else if (!is_one_of(key, {"user", "username", "port", "binding", "ifhn"})) {
      fail("expected a count, slots=N or max_slots=N after the host, found ", excerpt(found));
    }
  }
  if (!mention.max_slots) return;
  if (!mention.counted) mention = {mention.name, *mention.max_slots, true, mention.max_slots};
  if (mention.slots > mention.max_slots) fail("expected max_slots to be at least slots");
}

// After the count, GNU parallel allows an ssh command before the host, and Julia an address to
// bind to after it.
void parse_counted_line(std::string_view line, std::string_view count,
                        const MentionVisitor& visit) {
  const auto words = split(line.substr(count.size() + 1), blanks);
  if (words.empty()) fail("expected a host after ", excerpt(line));
  const char mark = line[count.size()];
  const std::string item = cat(count, mark, mark == '/' ? words.back() : words.front());
  parse_items(item, visit);
}

// "group main" and "host NAME ++cpus 2". False for any other line.
bool parse_charm_line(std::string_view line, const MentionVisitor& visit) {
  const auto words = split(line, blanks);
  // A host may be called "host" or "group" itself.
  if (words.size() < 2 || !is_one_of(words[0], {"host", "group"}) || all_digits(words[1]) ||
      line.find('=') != npos) {
    return false;
  }
  const auto cpus = std::find(words.begin(), words.end() - 1, "++cpus");
  const bool counted = cpus != words.end() - 1;
  if (equal_ignoring_case(words[0], "group")) {
    if (counted) fail("expected ++cpus on each host, found it on a group");
    return true;
  }
  Mention mention = parse_host(words[1]);
  if (counted) set_slots(mention, cpus[1]);
  visit(mention);
  return true;
}

}  // namespace

void parse_items(std::string_view list, const MentionVisitor& visit) {
  visit_items(list, [&](std::string_view item) { visit(parse_host(item)); });
}

void parse_line(std::string_view line, const MentionVisitor& visit) {
  if (const std::string_view count = leading_count(line); !count.empty()) {
    parse_counted_line(line, count, visit);
  } else if (!parse_charm_line(line, visit)) {
    const std::string_view word = take_word(line);
    if (word.find_first_not_of(',') == npos) check_name(word);
    parse_items(word, [&](Mention mention) {
      parse_settings(mention, line);
      visit(mention);
    });
  }
}

std::optional<RankLine> parse_rank_line(std::string_view line) {
  if (!equal_ignoring_case(take_word(line), "rank")) return std::nullopt;
  auto [number, rest] = cut(line, '=');
  if (number.size() == line.size() || !all_digits(trim(number))) return std::nullopt;
  const Mention host = parse_host(take_word(rest));
  if (host.counted ||
      (!trim(rest).empty() && !is_one_of(trim(cut(rest, '=').first), {"slot", "slots"})))
    fail("expected rank N=HOST slot=LIST, found ", excerpt(line));
  return RankLine{parse_integer(number, 0), host.name};
}

}  // namespace roster
