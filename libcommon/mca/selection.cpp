#include "mca/selection.hpp"

#include <algorithm>

#include "text/strings.hpp"
#include "text/suggest.hpp"

namespace roster {
namespace {

bool is_chosen_role(int role) { return role == ROSTER_ROLE_ALLOCATION || role == ROSTER_ROLE_TASK; }

std::string priority_key(int role, std::string_view name) {
  return cat(role_key(role), '_', name, "_priority");
}

// A plugin's first launcher also answers to the plugin's name: srun is slurm.
bool has_second_name(const Plugin& plugin, const roster_reader& reader) {
  const auto readers = plugin.readers();
  const auto first = std::find_if(readers.begin(), readers.end(), [&](const roster_reader* other) {
    return other->role == reader.role;
  });
  return *first == &reader && std::string_view(plugin.table->name) != reader.name;
}

}  // namespace

const char* role_key(int role) { return role == ROSTER_ROLE_ALLOCATION ? "ras" : "launcher"; }

// "a,b" allows only those; "^a,b" allows all others.
struct Selector::Filter {
  std::vector<std::string> names;
  bool excludes = true;
};

Selector::Selector(Parameters& parameters)
    : parameters_(parameters), loader_(parameters.plugin_path()) {
  if (parameters.undeclared().empty()) return;
  if (parameters.text("ras") != nullptr) load_for("ras", nullptr);
  if (!parameters.undeclared().empty()) all_plugins();
  parameters.report_undeclared(warnings_);
}

bool Selector::has_plugin(std::string_view name) {
  if (!loader_.has(name)) all_plugins();
  return loader_.has(name);
}

const std::vector<Plugin>& Selector::all_plugins(const IsSet& is_set) {
  loader_.load_all(warnings_, is_set);
  declare_new_plugins();
  return loader_.plugins();
}

void Selector::declare_new_plugins() {
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  for (; declared_plugins_ < loader_.plugins().size(); ++declared_plugins_) {
    const Plugin& plugin = loader_.plugins()[declared_plugins_];
    for (const roster_reader* reader : plugin.readers()) {
      if (!is_chosen_role(reader->role)) continue;
      const std::string key = priority_key(reader->role, reader->name);
      parameters_.declare(
          {key, ROSTER_PARAMETER_INTEGER, cat(reader->priority), "", "the highest is asked first"});
      if (!has_second_name(plugin, *reader)) continue;
      parameters_.declare({priority_key(reader->role, plugin.table->name), ROSTER_PARAMETER_INTEGER,
                           std::nullopt, "", "another name for " + key});
    }
    for (const roster_parameter* own : plugin.parameters()) {
      parameters_.declare({own->key, own->type, text_or_nothing(own->default_value),
                           or_empty(own->choices), own->help});
    }
  }
}

Selector::Filter Selector::load_for(const char* role, const IsSet& is_set) {
  Filter filter;
  if (const char* value = parameters_.text(role)) {
    std::string_view list = value;
    filter.excludes = list.starts_with('^');
    if (filter.excludes) list.remove_prefix(1);
    if (list.find('^') != std::string_view::npos) {
      fail("parameter ", role, ": ^ may stand only before the whole list, found ", excerpt(value));
    }
    for (const std::string_view name : split(list, ", ")) filter.names.push_back(lowered(name));
  }
  bool all_found = !filter.excludes;
  for (const std::string& name : filter.names) {
    if (!filter.excludes) all_found &= loader_.load_named(name);
  }
  if (is_set && filter.names.empty() && !parameters_.is_on("verbose")) {
    loader_.load_all(warnings_, is_set);
    all_found = !loader_.plugins().empty();
  }
  if (!all_found) loader_.load_all(warnings_);
  declare_new_plugins();
  return filter;
}

std::vector<Candidate> Selector::candidates(int role, const IsSet& is_set) {
  const Filter filter = load_for(role_key(role), is_set);
  if (loader_.plugins().empty()) {
    fail("found no plugin in ", printable(parameters_.plugin_path()), "; set the parameter ",
         plugin_path_key, " to the directory that holds roster_*.so");
  }
  const auto lists = [&](const char* name) {
    return std::find(filter.names.begin(), filter.names.end(), name) != filter.names.end();
  };
  std::vector<Candidate> found;
  std::vector<std::string_view> known;
  for (const Plugin& plugin : loader_.plugins()) {
    for (const roster_reader* reader : plugin.readers()) {
      if (reader->role != role) continue;
      known.insert(known.end(), {reader->name, plugin.table->name});
      const Assignment* given = parameters_.assignment(priority_key(role, reader->name));
      if (given == nullptr && has_second_name(plugin, *reader))
        given = parameters_.assignment(priority_key(role, plugin.table->name));
      const bool listed = lists(reader->name) || lists(plugin.table->name);
      found.push_back(
          {reader, plugin.table,
           given != nullptr ? parse_integer(given->value, -max_ranks) : reader->priority, listed,
           listed == filter.excludes});
    }
  }
  for (const std::string& name : filter.names) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    const std::string message = cat("parameter ", role_key(role), ": there is no ", excerpt(name),
                                    " to choose", suggest(name, known));
    if (!filter.excludes) fail(message);
    warnings_.push_back(message);
  }
  std::sort(found.begin(), found.end(), [](const Candidate& a, const Candidate& b) {
    if (a.priority != b.priority) return a.priority > b.priority;
    return std::string_view(a.reader->name) < b.reader->name;
  });
  return found;
}

}  // namespace roster
