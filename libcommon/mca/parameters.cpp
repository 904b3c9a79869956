#include "mca/parameters.hpp"

#include <roster/plugin.h>
#include <unistd.h>

#include <algorithm>

#include "text/strings.hpp"
#include "text/suggest.hpp"
#include "world/yaml.hpp"

namespace roster {
namespace {

bool is_listed(std::string_view word, std::string_view list) {
  const auto words = split(list, ",");
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string normal_form(const Declaration& declaration, const std::string& value) {
  std::string word = lowered(value);
  switch (declaration.type) {
    case ROSTER_PARAMETER_INTEGER: return cat(parse_integer(value, -max_ranks));
    case ROSTER_PARAMETER_BOOLEAN:
      if (is_listed(word, "1,true,yes,on")) return "true";
      if (is_listed(word, "0,false,no,off")) return "false";
      fail("expected true or false, found ", excerpt(value));
    case ROSTER_PARAMETER_CHOICE:
      if (is_listed(value, declaration.choices)) return value;
      if (is_listed(word, declaration.choices)) return word;
      fail("expected one of ", declaration.choices, ", found ", excerpt(value));
    default: return value;
  }
}

// A YAML list stands for its items joined as the flag would have them.
std::string flatten(const Yaml& entry) {
  if (entry.kind != Yaml::Kind::list) return entry.as_text();
  std::vector<std::string> items;
  items.reserve(entry.children.size());
  for (const Yaml& item : entry.children) items.push_back(item.as_text());
  return join(items, lowered(entry.key) == plugin_path_key ? ":" : ",");
}

}  // namespace

Parameters::Parameters(const std::string& default_plugin_path)
    : declarations_{
          {"ras",
           ROSTER_PARAMETER_TEXT,
           {},
           "",
           "plugins that may give the allocation: a,b or ^a,b"},
          {"launcher",
           ROSTER_PARAMETER_TEXT,
           {},
           "",
           "launchers that may give the task: a,b or ^a,b"},
          {plugin_path_key, ROSTER_PARAMETER_TEXT, default_plugin_path, "",
           "plugin directories, separated by :"},
          {"hostname",
           ROSTER_PARAMETER_TEXT,
           {},
           "",
           "who this host is, in place of the system's answer"},
          {"short_names", ROSTER_PARAMETER_BOOLEAN, "false", "", "cut domains off node names"},
          {"strict", ROSTER_PARAMETER_BOOLEAN, "false", "", "warnings are errors"},
          {"part",
           ROSTER_PARAMETER_TEXT,
           {},
           "",
           "I/N, from 0: see only the I-th of N parts of the job"},
          {"verbose", ROSTER_PARAMETER_BOOLEAN, "false", "", "say what was tried and why it lost"},
      } {}

void Parameters::offer(std::string_view key, Assignment assignment) {
  assignment.value = std::string(trim(assignment.value));
  const auto [entry, added] = assignments_.try_emplace(lowered(key), std::move(assignment));
  if (const Declaration* declared = declaration(entry->first); added && declared != nullptr) {
    check(*declared);
  }
}

void Parameters::offer_environment(const LiveWorld& world) {
  for (const std::string_view entry : world.entries()) {
    if (!entry.starts_with(parameter_prefix)) continue;
    const auto [name, value] = cut(entry, '=');
    offer(name.substr(parameter_prefix.size()), {std::string(value), printable(name)});
  }
}

void Parameters::offer_file(const std::string& path) {
  // Asked first, since nearly every run finds no file and an exception costs more than the call.
  if (access(path.c_str(), F_OK) != 0) return;
  const Yaml root = read_yaml(*open_file(path), path);
  const std::string label = file_label(path);
  for (const Yaml& entry : within(label, [&]() -> auto& { return root.as(Yaml::Kind::map); })) {
    if (entry.kind == Yaml::Kind::null) continue;
    offer(entry.key,
          {within(label, [&] { return flatten(entry); }), cat(label, ", line ", entry.line)});
  }
}

void Parameters::declare(Declaration declaration) {
  if (this->declaration(declaration.key) != nullptr) return;
  check(declarations_.emplace_back(std::move(declaration)));
}

void Parameters::check(const Declaration& declaration) {
  const auto found = assignments_.find(declaration.key);
  if (found == assignments_.end() || found->second.value.empty()) return;
  Assignment& given = found->second;
  given.value = within(cat("parameter ", declaration.key, " (", given.origin, ")"),
                       [&] { return normal_form(declaration, given.value); });
}

const Declaration* Parameters::declaration(std::string_view key) const {
  for (const Declaration& declared : declarations_) {
    if (declared.key == key) return &declared;
  }
  return nullptr;
}

const Assignment* Parameters::assignment(std::string_view key) const {
  const auto found = assignments_.find(key);
  return found == assignments_.end() || found->second.value.empty() ? nullptr : &found->second;
}

const char* Parameters::text(std::string_view key) const {
  if (const Assignment* given = assignment(key)) return given->value.c_str();
  const Declaration* declared = declaration(key);
  return declared != nullptr && declared->default_value ? declared->default_value->c_str()
                                                        : nullptr;
}

bool Parameters::is_on(std::string_view key) const {
  const char* value = text(key);
  return value != nullptr && std::string_view(value) == "true";
}

std::vector<std::string> Parameters::undeclared() const {
  std::vector<std::string> keys;
  for (const auto& [key, given] : assignments_) {
    if (declaration(key) == nullptr) keys.push_back(key);
  }
  return keys;
}

void Parameters::report_undeclared(Warnings& warnings) const {
  std::vector<std::string_view> known;
  known.reserve(declarations_.size());
  for (const Declaration& declared : declarations_) known.emplace_back(declared.key);
  for (const std::string& key : undeclared()) {
    const Assignment& given = assignments_.at(key);
    warnings.push_back(
        cat("unknown parameter ", excerpt(key), " (", given.origin, ")", suggest(key, known)));
    if (given.from_flag) throw UsageError(warnings.back());
  }
}

}  // namespace roster
