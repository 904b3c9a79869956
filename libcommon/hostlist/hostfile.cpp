#include "hostlist/hostfile.hpp"

#include <algorithm>
#include <initializer_list>

#include "hostlist/expression.hpp"
#include "hostlist/name.hpp"
#include "text/lines.hpp"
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

// Reads "[user@]HOSTS[:N]". An IPv6 address takes a count only in brackets: "[::1]:2".
Mention parse_host(std::string_view word) {
  Mention mention;
  if (const std::size_t at = word.find('@'); at != npos && at > 0) word.remove_prefix(at + 1);
  const std::size_t colon = word.find(':');
  const std::size_t close = word.find(']');
  if (word.starts_with('[') && colon < close && close != npos) {
    const std::string_view rest = word.substr(close + 1);
    if (!rest.empty() && rest.front() != ':') fail("expected [ADDRESS]:N, found ", excerpt(word));
    if (!rest.empty()) set_slots(mention, rest.substr(1));
    word = word.substr(1, close - 1);
  } else if (colon != npos && colon == word.rfind(':')) {
    set_slots(mention, word.substr(colon + 1));
    word = word.substr(0, colon);
  }
  mention.name = word;
  return mention;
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

// How far `text` is a name that needs no parsing.
std::size_t plain_length(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(),
                          [](char c) { return is_name_character(c) && c != ':'; }) -
         text.begin();
}

void visit_hosts(Mention mention, const MentionVisitor& visit) {
  const HostList hosts = expand(mention.name);
  if (hosts.empty()) check_name(mention.name);
  for (const std::string_view name : hosts) {
    mention.name = name;
    visit(mention);
  }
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

void visit_any_line(const Line& line, const MentionVisitor& visit) {
  std::string_view settings = line.text;
  const std::string_view word = take_word(settings);
  if (word.find_first_not_of(',') == npos) check_name(word);
  for (std::int64_t i = 0; i < line.repeats; ++i) {
    visit_items(word, [&](std::string_view item) {
      Mention mention = parse_host(item);
      parse_settings(mention, settings);
      visit_hosts(mention, visit);
    });
  }
}

}  // namespace

void read_host_file(Source& source, std::string_view path, const MentionVisitor& visit) {
  bool any = false;
  // In a large file nearly every line is one name and the same settings as the line before.
  std::string usual_settings;
  Mention usual;
  LineReader(source, path).for_each([&](const Line& line) {
    any = true;
    const std::size_t length = plain_length(line.text);
    const std::string_view settings = line.text.substr(length);
    if (!settings.empty() && !is_blank(settings.front())) {
      visit_any_line(line, visit);
      return;
    }
    if (!equal_short(settings, usual_settings)) {
      parse_settings(usual = {}, settings);
      usual_settings = settings;
    }
    visit({line.text.substr(0, length), usual.slots * line.repeats,
           usual.counted || line.repeats > 1,
           usual.max_slots ? std::optional(*usual.max_slots * line.repeats) : std::nullopt});
  });
  if (!any) fail(file_label(path), " names no host");
}

void read_host_option(std::string_view list, const MentionVisitor& visit) {
  std::int64_t hosts = 0;
  visit_items(list, [&](std::string_view item) { hosts += count_hosts(parse_host(item).name); });
  if (hosts == 0) fail("the list names no host");
  if (hosts > max_nodes) refuse_too_many_hosts();
  visit_items(list, [&](std::string_view item) { visit_hosts(parse_host(item), visit); });
}

}  // namespace roster
