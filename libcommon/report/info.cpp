#include <nlohmann/json.hpp>

#include "report/model.hpp"
#include "report/reports.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

using Json = nlohmann::ordered_json;

const char* parameter_type(int type) {
  switch (type) {
    case ROSTER_PARAMETER_INTEGER: return "integer";
    case ROSTER_PARAMETER_BOOLEAN: return "boolean";
    case ROSTER_PARAMETER_CHOICE: return "choice";
    default: return "text";
  }
}

Json describe(const roster_fact& fact) {
  constexpr std::array types{"text", "number", "list"};
  constexpr std::array scopes{"job", "node", "host", "task"};
  return {{"key", fact.name},
          {"type", types.at(fact.type - ROSTER_TYPE_TEXT)},
          {"scope", scopes.at(fact.scope - ROSTER_SCOPE_JOB)},
          {"help", fact.help}};
}

Json or_null(const Text& text) { return text && !text->empty() ? Json(*text) : Json(); }

std::string origin(const Parameters& parameters, const std::string& key) {
  const Assignment* given = parameters.assignment(key);
  return given != nullptr ? given->origin : "default";
}

// What is broken is listed, and also said as a warning.
Answer look_at(Job& job, const Fact& fact) {
  Answer answer = examine(job, fact);
  job.notes().warn(answer.remarks.warnings);
  if (answer.error) job.warn(*answer.error);
  return answer;
}

std::string list_facts(Job& job) {
  std::string text = "Facts\n";
  for (const Fact& fact : facts()) {
    const auto [value, error, remarks] = look_at(job, fact);
    text += cat("  ", padded(fact.declared.name, 16),
                error ? "broken: " + *error : printable(value.text().value_or("not known"), 80),
                remarks.source.empty() ? "" : cat(" (", printable(remarks.source), ')'), '\n');
  }
  return text;
}

std::string list_readers(const std::vector<Attempt>& attempts, int role, const char* title) {
  std::string text = cat('\n', title, " (--mca ", role_key(role), "), by priority\n");
  for (const auto& [candidate, outcome, reason] : attempts) {
    if (candidate.reader->role != role) continue;
    text += cat("  ", padded(candidate.reader->name, 11), ' ', padded(cat(candidate.priority), 4),
                ' ', padded(outcome, 11), reason, '\n');
  }
  return text;
}

}  // namespace

std::string info_as_json(Job& job) {
  Json info{
      {"version", ROSTER_VERSION_TEXT}, {"plugins", Json::array()}, {"readers", Json::array()}};
  for (const auto& [candidate, outcome, reason] : job.attempts(true)) {
    info["readers"].push_back({{"role", role_key(candidate.reader->role)},
                               {"name", candidate.reader->name},
                               {"plugin", candidate.plugin->name},
                               {"priority", candidate.priority},
                               {"outcome", outcome},
                               {"reason", reason}});
  }
  for (const Plugin& plugin : job.selector().all_plugins()) {
    info["plugins"].push_back(
        {{"name", plugin.table->name}, {"version", plugin.table->version}, {"path", plugin.path}});
  }
  const Parameters& parameters = job.parameters();
  for (const Declaration& declared : parameters.declarations()) {
    info["parameters"].push_back(
        {{"key", declared.key},
         {"type", parameter_type(declared.type)},
         {"value", or_null(text_or_nothing(parameters.text(declared.key)))},
         {"source", origin(parameters, declared.key)},
         {"default", or_null(text_or_nothing(parameters.default_of(declared.key)))},
         {"help", declared.help}});
  }
  for (const Fact& fact : facts()) {
    const auto [value, error, remarks] = look_at(job, fact);
    info["facts"].push_back(describe(fact.declared));
    info["facts"].back().update(Json{{"value", Json::parse(json_value(value))},
                                     {"source", or_null(remarks.source)},
                                     {"error", or_null(error)},
                                     {"warnings", remarks.warnings}});
  }
  for (const NodeFact& fact : node_facts()) info["node_facts"].push_back(describe(fact.declared));
  return info.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string info_as_text(Job& job) {
  const auto attempts = job.attempts(true);
  std::string text = list_facts(job) +
                     list_readers(attempts, ROSTER_ROLE_ALLOCATION, "Allocation") +
                     list_readers(attempts, ROSTER_ROLE_TASK, "Task") + "\nPlugins\n";
  for (const Plugin& plugin : job.selector().all_plugins()) {
    text += cat("  ", padded(plugin.table->name, 11), plugin.table->version, "  ",
                printable(plugin.path), '\n');
  }
  text += "\nParameters\n";
  const Parameters& parameters = job.parameters();
  for (const Declaration& declared : parameters.declarations()) {
    const char* value = parameters.text(declared.key);
    text += cat("  ", declared.key, " = ", value != nullptr ? printable(value) : "unset", " (",
                origin(parameters, declared.key), "): ", declared.help,
                declared.choices.empty() ? "" : cat(" [", declared.choices, ']'), '\n');
  }
  return text;
}

std::string trace_of(Job& job) {
  if (!job.parameters().is_on("verbose")) return {};
  std::string lines;
  for (const auto& [candidate, outcome, reason] : job.attempts(false)) {
    lines += cat(role_key(candidate.reader->role), ' ', candidate.reader->name, " (priority ",
                 candidate.priority, "): ", outcome, ": ", reason, '\n');
  }
  return lines;
}

}  // namespace roster
