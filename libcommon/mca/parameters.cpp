#include "mca/parameters.hpp"

#include <roster/plugin.h>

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
  return join(items, chooses_plugins(entry.key) ? ":" : ",");
}

}  // namespace

bool chooses_plugins(std::string_view key) {
  return equal_ignoring_case(key, plugin_path_key) ||
         equal_ignoring_case(key, extra_plugin_path_key);
}

Assignments parameters_in(const std::vector<std::string_view>& environment) {
  Assignments found;
  for (const std::string_view entry : environment) {
    if (!entry.starts_with(parameter_prefix)) continue;
    const auto [name, value] = cut(entry, '=');
    found.emplace_back(name.substr(parameter_prefix.size()),
                       Assignment{std::string(value), printable(name)});
  }
  return found;
}

Assignments read_parameter_file(Source& source, const std::string& path) {
  const Yaml root = read_yaml(source, path);
  const std::string label = file_label(path);
  return within(label, [&] {
    Assignments found;
    for (const Yaml& entry : root.as(Yaml::Kind::map)) {
      if (entry.kind == Yaml::Kind::null) continue;
      found.emplace_back(entry.key, Assignment{flatten(entry), cat(label, ", line ", entry.line)});
    }
    return found;
  });
}

Parameters::Parameters(const std::string& default_plugin_path) {
  const auto text = [&](const char* key, const char* help, const Text& preset = std::nullopt) {
    declarations_.push_back({key, ROSTER_PARAMETER_TEXT, preset, "", help});
  };
  const auto flag = [&](const char* key, const char* help) {
    declarations_.push_back({key, ROSTER_PARAMETER_BOOLEAN, "false", "", help});
  };
  text("ras", "plugins that may give the allocation: a,b or ^a,b");
  text("launcher", "launchers that may give the task: a,b or ^a,b");
  text(plugin_path_key, "plugin directories, separated by :", default_plugin_path);
  text(extra_plugin_path_key, "more plugin directories, searched before those");
  text("hostname", "who this host is, in place of the system's answer");
  flag("short_names", "cut domains off node names");
  flag("strict", "warnings are errors");
  text("part",
       "I/N or I-J/N, from 0: see only the I-th, or the I-th to J-th, of N parts of the job");
  declarations_.push_back(
      {"ask", ROSTER_PARAMETER_CHOICE, "never", "auto,always,never",
       "whether to run the scheduler's client for what no variable or file tells"});
  declarations_.push_back(
      {"ask_timeout", ROSTER_PARAMETER_INTEGER, "5", "", "seconds to wait for that client"});
  text("topology", "an hwloc XML file: answer for that whole machine, not this one");
  text("interface", "the network that tasks use: a pattern such as ib*, or such as 10.1.0.0/16");
  text("name_template", "how other hosts reach a node, such as {name}-ib");
  text("run_launcher", "what `run` uses: a plugin's launcher, local or shell");
  text("run_flags", "more flags for that launcher, separated by spaces");
  declarations_.push_back({"run_grace", ROSTER_PARAMETER_INTEGER, "30", "",
                           "seconds that tasks have to end after SIGTERM, SIGINT or SIGHUP"});
  declarations_.push_back(
      {"run_wait", ROSTER_PARAMETER_INTEGER, "120", "",
       "seconds that `run` waits in a pod or a cloud for the main address to resolve"});
  declarations_.push_back(
      {"check_timeout", ROSTER_PARAMETER_INTEGER, "20", "", "seconds within which `check` ends"});
  text("run_directory", "a directory that all nodes share, for the few files that must reach them");
  flag("verbose", "say what was tried and why it lost");
}

void Parameters::offer(std::string_view key, Assignment assignment) {
  assignment.value = std::string(trim(assignment.value));
  const auto [entry, added] = assignments_.try_emplace(lowered(key), std::move(assignment));
  if (const Declaration* declared = declaration(entry->first); added && declared != nullptr) {
    check(*declared);
  }
}

void Parameters::set_default(std::string_view key, const std::string& value) {
  defaults_.insert_or_assign(lowered(key), Assignment{value, "the program's default"});
  if (const Declaration* declared = declaration(lowered(key))) check(*declared);
}

void Parameters::declare(Declaration declaration) {
  if (this->declaration(declaration.key) != nullptr) return;
  check(declaration);
  declarations_.push_back(std::move(declaration));
}

void Parameters::check(const Declaration& declaration) {
  for (auto* values : {&assignments_, &defaults_}) {
    const auto found = values->find(declaration.key);
    if (found == values->end() || found->second.value.empty()) continue;
    Assignment& given = found->second;
    given.value = within(cat("parameter ", declaration.key, " (", given.origin, ")"),
                         [&] { return normal_form(declaration, given.value); });
  }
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

const char* Parameters::default_of(std::string_view key) const {
  if (const auto own = defaults_.find(key); own != defaults_.end())
    return own->second.value.c_str();
  const Declaration* declared = declaration(key);
  return declared != nullptr && declared->default_value ? declared->default_value->c_str()
                                                        : nullptr;
}

const char* Parameters::text(std::string_view key) const {
  const Assignment* given = assignment(key);
  return given != nullptr ? given->value.c_str() : default_of(key);
}

std::string Parameters::plugin_path() const {
  const char* extra = text(extra_plugin_path_key);
  return cat(extra != nullptr ? cat(extra, ':') : "", text(plugin_path_key));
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
