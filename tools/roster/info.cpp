#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "request.hpp"

namespace roster::command {
namespace {

using Json = nlohmann::ordered_json;

const char* type_name(int type) {
  switch (type) {
    case ROSTER_PARAMETER_INTEGER: return "integer";
    case ROSTER_PARAMETER_BOOLEAN: return "boolean";
    case ROSTER_PARAMETER_CHOICE: return "choice";
    default: return "text";
  }
}

std::string origin(const Parameters& parameters, const std::string& key) {
  const Assignment* given = parameters.assignment(key);
  return given != nullptr ? given->origin : "default";
}

// A broken job is what `info` is for. Its reason is listed, and also said as a warning.
void try_every_reader(Job& job) {
  job.selector().all_plugins();
  const auto attempt = [&](const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      job.warnings().emplace_back(error.what());
    }
  };
  attempt([&] { job.allocation(); });
  attempt([&] { job.task(); });
}

std::string as_json(Job& job) {
  Json info{
      {"version", ROSTER_VERSION_TEXT}, {"plugins", Json::array()}, {"readers", Json::array()}};
  for (const Plugin& plugin : job.selector().all_plugins()) {
    info["plugins"].push_back(
        {{"name", plugin.table->name}, {"version", plugin.table->version}, {"path", plugin.path}});
  }
  for (const Attempt& attempt : job.attempts()) {
    info["readers"].push_back({{"role", attempt.role},
                               {"name", attempt.name},
                               {"plugin", attempt.plugin},
                               {"priority", attempt.priority},
                               {"outcome", attempt.outcome},
                               {"reason", attempt.reason}});
  }
  for (const Declaration& declared : job.parameters().declarations()) {
    const char* value = job.parameters().text(declared.key);
    info["parameters"].push_back(
        {{"key", declared.key},
         {"type", type_name(declared.type)},
         {"value", value != nullptr ? Json(value) : Json()},
         {"source", origin(job.parameters(), declared.key)},
         {"default", declared.default_value ? Json(*declared.default_value) : Json()},
         {"help", declared.help}});
  }
  return info.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string as_text(Job& job) {
  std::string text;
  for (const auto& [role, title] : {std::pair{"ras", "Allocation"}, {"launcher", "Task"}}) {
    text += fmt::format("{} (--mca {}), by priority\n", title, role);
    for (const Attempt& attempt : job.attempts()) {
      if (attempt.role != role) continue;
      text += fmt::format("  {:<11}{:>4}  {:<10} {}\n", attempt.name, attempt.priority,
                          attempt.outcome, attempt.reason);
    }
    text += '\n';
  }
  text += "Plugins\n";
  for (const Plugin& plugin : job.selector().all_plugins()) {
    text += fmt::format("  {:<11}{}  {}\n", plugin.table->name, plugin.table->version,
                        printable(plugin.path));
  }
  text += "\nParameters\n";
  for (const Declaration& declared : job.parameters().declarations()) {
    const char* value = job.parameters().text(declared.key);
    text += fmt::format("  {} = {} ({}): {}{}\n", declared.key,
                        value != nullptr ? printable(value) : "unset",
                        origin(job.parameters(), declared.key), declared.help,
                        declared.choices.empty() ? "" : cat(" [", declared.choices, ']'));
  }
  return text;
}

}  // namespace

void run_info(const Request& request, Session& session) {
  Job& job = session.job({.ask_all = true});
  try_every_reader(job);
  const std::string text = request.json ? as_json(job) : as_text(job);
  session.lenient_output().write(text);
}

}  // namespace roster::command
