#include "table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

namespace roster::command {
namespace {

constexpr std::size_t most_rows = 12;
constexpr std::size_t most_paragraphs = 20;
constexpr std::size_t widest_names = 40;

// The nodes that have each thing, in the order in which the things first appear.
template <typename Thing>
class Groups {
 public:
  void add(const Thing& thing, const std::string& node) {
    const auto [entry, is_new] = index_.try_emplace(thing, groups_.size());
    if (is_new) groups_.emplace_back(thing, List());
    groups_[entry->second].second.push_back(node);
  }
  const auto& all() const { return groups_; }

 private:
  std::map<Thing, std::size_t> index_;
  std::vector<std::pair<Thing, List>> groups_;
};

std::string folded(const List& names) {
  const auto list = make<Owned<roster_hostlist, roster_hostlist_destroy>>(
      roster_hostlist_gather, ROSTER_CONCATENATE, null_ended(names).data());
  return make<Owned<char, roster_free>>(roster_hostlist_fold, list.get()).get();
}

std::string counted(std::size_t count, const std::string& thing) {
  return std::to_string(count) + ' ' + thing + (count == 1 ? "" : "s");
}

std::string and_more(std::size_t count, std::size_t most) {
  return count > most ? "and " + std::to_string(count - most) + " more; --json has all\n" : "";
}

std::string aligned(const std::vector<List>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const List& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const List& line : lines) {
    for (std::size_t i = 0; i + 1 < line.size(); ++i)
      text += line[i] + std::string(widths[i] + 2 - line[i].size(), ' ');
    text += line.back() + '\n';
  }
  return text;
}

std::string paragraphs(const char* heading, const Groups<std::string>& groups) {
  std::string text;
  for (std::size_t i = 0; i < std::min(groups.all().size(), most_paragraphs); ++i)
    text += heading + folded(groups.all()[i].second) + ": " + groups.all()[i].first + '\n';
  return text + and_more(groups.all().size(), most_paragraphs);
}

}  // namespace

std::string describe_bytes(std::int64_t bytes) {
  const double gibibytes = std::ldexp(static_cast<double>(bytes), -30);
  if (gibibytes < 1) return std::to_string(bytes >> 20) + " MiB";
  const std::int64_t tenths = std::llround(gibibytes * 10);
  if (tenths >= 100 || tenths % 10 == 0) return std::to_string(std::llround(gibibytes)) + " GiB";
  return std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + " GiB";
}

std::string as_table(const std::vector<Row>& rows) {
  Groups<List> alike;
  Groups<std::string> problems;
  Groups<std::string> notes;
  std::size_t troubled = 0;
  for (const Row& row : rows) {
    const std::string unknown = "unknown";
    const auto cell = [&](const Count& count) { return count ? std::to_string(*count) : unknown; };
    const std::string connects = row.connects.value_or(false) ? "reached" : "not reached";
    const std::string otherwise = row.was_checked ? "ok" : unknown;
    alike.add({cell(row.cpus), cell(row.gpus), row.memory ? describe_bytes(*row.memory) : unknown,
               row.connects ? connects : unknown, row.problems.empty() ? otherwise : "problem"},
              row.name);
    for (const std::string& problem : row.problems) problems.add(problem, row.name);
    for (const std::string& note : row.notes) notes.add(note, row.name);
    troubled += row.problems.empty() ? 0 : 1;
  }
  std::vector<List> lines{{"nodes", "CPUs", "GPUs", "memory", "main address", "result"}};
  for (const auto& [cells, nodes] : alike.all()) {
    if (lines.size() > most_rows) break;
    std::string names = folded(nodes);
    if (nodes.size() > 1 && names.size() > widest_names)
      names = nodes.front() + " and " + std::to_string(nodes.size() - 1) + " more";
    lines.push_back(cells);
    lines.back().insert(lines.back().begin(), names);
  }
  const std::string all = counted(rows.size(), "node");
  return aligned(lines) + and_more(alike.all().size(), most_rows) + '\n' +
         paragraphs("Note on ", notes) + paragraphs("Problem on ", problems) +
         (troubled == 0 ? "No problem found on " + all
                        : counted(problems.all().size(), "problem") + " on " +
                              std::to_string(troubled) + " of " + all) +
         ".\n";
}

std::string as_json(const std::vector<Row>& rows) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  Json nodes = Json::array();
  for (const Row& row : rows) {
    nodes.push_back({{"name", row.name},
                     {"checked", row.was_checked},
                     {"problems", row.problems},
                     {"notes", row.notes},
                     {"cores", or_null(row.cpus)},
                     {"gpus", or_null(row.gpus)},
                     {"memory", or_null(row.memory)},
                     {"reaches_main_address", or_null(row.connects)}});
  }
  return Json{{"nodes", nodes}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace roster::command
