#include "report/host_formats.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "hostlist/expression.hpp"
#include "job/network.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

using Shape = HostFormat::Shape;

constexpr std::array<HostFormat, 14> formats{{
    {"names", "{name}"},
    {"workers", "{name}", "\n", Shape::each_process},
    {"folded", "", "", Shape::folded},
    {"openmpi", "{name} slots={count}"},
    {"deepspeed", "{name} slots={count}"},
    {"hydra", "{name}:{count}"},
    {"list", "{name}:{count}", ","},
    {"parallel", "{count}/{name}"},
    {"julia", "{count}*{name}"},
    {"charm", "host {name} ++cpus {count}", "\n", Shape::each_node, "group main\n", "", true},
    {"fluent", "{name}", "\n", Shape::each_process},
    {"cfx", "{name}*{count}", ","},
    {"mapdl", "{name}:{count}", ":"},
    {"json", R"(  {{"name": "{name}", "count": {count}}})", ",\n", Shape::each_node, "[\n", "\n]"},
}};

// An entry as literal text, each piece of it followed by a field.
struct Piece {
  enum class Field : std::uint8_t { none, name, count, index };
  std::string text;
  Field field = Field::none;
};

std::vector<Piece> parse_entry(std::string_view entry) {
  std::vector<Piece> pieces(1);
  const auto take = [&](std::string_view start) {
    const bool found = entry.starts_with(start);
    if (found) entry.remove_prefix(start.size());
    return found;
  };
  const auto end_with = [&](Piece::Field field) {
    pieces.back().field = field;
    pieces.emplace_back();
  };
  while (!entry.empty()) {
    const char next = entry.front();
    if (take("{name}")) {
      end_with(Piece::Field::name);
    } else if (take("{count}")) {
      end_with(Piece::Field::count);
    } else if (take("{index}")) {
      end_with(Piece::Field::index);
    } else if (take("{{") || take("}}") || (next != '{' && next != '}' && take({&next, 1}))) {
      pieces.back().text += next;
    } else {
      fail<UsageError>("--template: expected {name}, {count}, {index}, {{ or }}, found ",
                       excerpt(entry));
    }
  }
  return pieces;
}

void fill(std::string& out, const std::vector<Piece>& pieces, std::string_view name,
          std::int64_t count, std::size_t index) {
  out.clear();
  for (const Piece& piece : pieces) {
    out += piece.text;
    if (piece.field == Piece::Field::name) out += name;
    if (piece.field == Piece::Field::count) append_number(out, count);
    if (piece.field == Piece::Field::index) append_number(out, index);
  }
}

}  // namespace

std::span<const HostFormat> host_formats() { return formats; }

const HostFormat& find_host_format(std::string_view name) {
  std::vector<std::string_view> known;
  for (const HostFormat& format : formats) {
    if (equal_ignoring_case(format.name, name)) return format;
    known.push_back(format.name);
  }
  fail<UsageError>("--format: expected one of ", join(known, ", "), ", found ", excerpt(name),
                   suggest(name, known));
}

void check_format(const HostFormat& format) { parse_entry(format.entry); }

void check_counts(Job& job, const NodeCounts& counts, const HostFormat& format) {
  if (!format.ignores_counts) return;
  std::set<std::int64_t> seen;
  for (std::size_t node = 0, nodes = job.nodes().size(); node < nodes; ++node)
    seen.insert(counts[node]);
  seen.erase(0);
  if (seen.size() < 2) return;
  job.warn("the nodes have from ", *seen.begin(), " to ", *seen.rbegin(),
           " processes, but the reader of a ", format.name,
           " file deals them evenly; give --count ", *seen.begin());
}

std::optional<HostList> reachable_names(Job& job) {
  const NameTemplate shape(job);
  if (!shape.changes_names()) return std::nullopt;
  HostList names;
  for (const std::string_view name : job.nodes().names().list()) names.push(shape(name));
  return names;
}

void write_hosts(Writer& out, const HostList& names, const NodeCounts& counts,
                 const HostFormat& format) {
  bool all_counted = true;
  for (std::size_t node = 0; counts.may_be_zero() && node < names.size(); ++node) {
    all_counted &= counts[node] > 0;
  }
  if (format.shape == Shape::folded) {
    HostList counted;
    for (std::size_t node = 0; !all_counted && node < names.size(); ++node) {
      if (counts[node] > 0) counted.push_trusted(names[node]);
    }
    out.write(fold(all_counted ? names : counted), '\n');
    return;
  }
  if (all_counted && format.shape == Shape::each_node && format.entry == "{name}" &&
      format.separator == "\n") {
    out.write_through(names.lines());
    return;
  }

  const std::vector<Piece> pieces = parse_entry(format.entry);
  std::string_view before = format.before;
  std::string entry;
  for (std::size_t node = 0; node < names.size(); ++node) {
    const std::int64_t count = counts[node];
    fill(entry, pieces, names[node], count, node);
    const std::int64_t times =
        format.shape == Shape::each_process ? count : std::min<std::int64_t>(count, 1);
    for (std::int64_t i = 0; i < times; ++i)
      out.write(std::exchange(before, format.separator), entry);
  }
  out.write(format.after, '\n');
}

}  // namespace roster
