#include "hostlist/hostfile.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "hostlist/expression.hpp"
#include "hostlist/host_line.hpp"
#include "text/lines.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// How far `text` is a name that needs no parsing.
std::size_t plain_length(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(),
                          [](char c) { return is_name_character(c) && c != ':'; }) -
         text.begin();
}

std::int64_t count_of(const Mention& mention) {
  const std::int64_t hosts = relative_node(mention.name) ? 1 : count_hosts(mention.name);
  if (hosts == 0) check_name(mention.name);
  return hosts;
}

void visit_hosts(Mention mention, const MentionVisitor& visit) {
  if (relative_node(mention.name)) {
    visit(mention);
    return;
  }
  for (const std::string_view name : expand(mention.name)) {
    mention.name = name;
    visit(mention);
  }
}

class FileReader {
 public:
  explicit FileReader(const MentionVisitor& visit) : visit_(visit) {}

  void read(const Line& line) {
    // In a large file nearly every line is one name and the same settings as the line before.
    const std::size_t length = plain_length(line.text);
    const std::string_view settings = line.text.substr(length);
    if (!streaming_ || !equal_short(settings, usual_settings_)) {
      read_any(line);
      return;
    }
    any_host_ = true;
    visit_({line.text.substr(0, length), usual_.slots * line.repeats,
            usual_.counted || line.repeats > 1,
            usual_.max_slots ? std::optional(*usual_.max_slots * line.repeats) : std::nullopt});
  }

  // Visits what was held back.
  void finish(std::string_view path) {
    if (!any_host_ && ranks_.empty()) fail(file_label(path), " names no host");
    if (any_host_ && !ranks_.empty()) fail(file_label(path), " has lines of both ranks and hosts");
    for (const Held& held : held_) {
      at_line(path, held.number, [&] {
        for (std::int64_t i = 0; i < held.repeats; ++i)
          parse_line(held.text, [&](const Mention& mention) { visit_hosts(mention, visit_); });
      });
    }
    for (std::int64_t expected = 0; const auto& [rank, held] : ranks_) {
      if (rank != expected++) fail(file_label(path), " has no line for rank ", expected - 1);
      at_line(path, held.number,
              [&, &name = held.text] { visit_({name, 1, true, std::nullopt, true}); });
    }
  }

 private:
  struct Held {
    std::string text;
    std::int64_t repeats;
    std::int64_t number;
  };

  static void at_line(std::string_view path, std::int64_t number, const auto& work) {
    within(cat(file_label(path), ", line ", number), work);
  }

  void read_any(const Line& line) {
    if (const auto ranked = parse_rank_line(line.text)) {
      const Held held{std::string(ranked->host), 1, line.number};
      if (!ranks_.try_emplace(ranked->rank, held).second || line.repeats > 1)
        fail("rank ", ranked->rank, " is given twice");
      return;
    }
    // Ranges are counted to the end of the file before any is expanded, so that a short file
    // that passes the limit is refused at once.
    if (!streaming_ || line.text.find('[') != std::string_view::npos) {
      hold(line);
      return;
    }
    const std::string_view name = line.text.substr(0, plain_length(line.text));
    const std::string_view settings = line.text.substr(name.size());
    const bool is_usual = settings.empty() || is_blank(settings.front());
    for (std::int64_t i = 0; i < line.repeats; ++i) {
      parse_line(line.text, [&](const Mention& mention) {
        count_of(mention);
        any_host_ = true;
        visit_(mention);
        if (!is_usual || mention.name != name) return;
        usual_ = mention;
        usual_settings_ = settings;
      });
    }
  }

  void hold(const Line& line) {
    streaming_ = false;
    parse_line(line.text, [&](const Mention& mention) {
      any_host_ = true;
      const std::int64_t slots = count_of(mention) * mention.slots;
      if (slots > (max_ranks - held_slots_) / line.repeats)
        fail("more slots than the limit of ", max_ranks);
      held_slots_ += slots * line.repeats;
    });
    held_.push_back({std::string(line.text), line.repeats, line.number});
  }

  const MentionVisitor& visit_;
  bool any_host_ = false;
  bool streaming_ = true;
  std::string usual_settings_;
  Mention usual_;
  std::deque<Held> held_;
  std::int64_t held_slots_ = 0;
  std::map<std::int64_t, Held> ranks_;
};

}  // namespace

std::optional<std::int64_t> relative_node(std::string_view name) {
  if (!name.starts_with('+')) return std::nullopt;
  if (name.size() < 3 || lower(name[1]) != 'n' || !all_digits(name.substr(2)))
    fail("expected +nK, the job's K-th node, found ", excerpt(name));
  return parse_integer(name.substr(2), 0);
}

void read_host_file(Source& source, std::string_view path, const MentionVisitor& visit) {
  FileReader reader(visit);
  LineReader(source, path).for_each([&](const Line& line) { reader.read(line); });
  reader.finish(path);
}

void read_host_option(std::string_view list, const MentionVisitor& visit) {
  std::int64_t hosts = 0;
  parse_items(list, [&](const Mention& mention) { hosts += count_of(mention); });
  if (hosts == 0) fail("the list names no host");
  if (hosts > max_nodes) refuse_too_many_hosts();
  parse_items(list, [&](const Mention& mention) { visit_hosts(mention, visit); });
}

}  // namespace roster
