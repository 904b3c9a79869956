#include "launch/passing.hpp"

#include <array>
#include <functional>
#include <set>

#include "job/visible.hpp"
#include "launch/variables.hpp"

namespace roster {
namespace {

constexpr std::array rank_variables{"RANK",       "WORLD_SIZE", "LOCAL_RANK",    "LOCAL_WORLD_SIZE",
                                    "NODE_RANK",  "PET_NNODES", "PET_NODE_RANK", "ROSTER_RANK",
                                    "ROSTER_SIZE"};
constexpr const char* hostname_variable = "ROSTER_MCA_hostname";

bool is_about_this_host(Job& job, std::string_view name) {
  // Unless the scheduler has made that directory, the user has chosen it for all tasks.
  if (name == "TMPDIR" || name == "TMP") {
    const char* folder = job.setup().live().variable(std::string(name));
    return folder != nullptr && job.scheduler().reading.text(ROSTER_FACT_SCRATCH) == folder;
  }
  for (const std::string_view own : {"HOSTNAME", "HOST", "DISPLAY"}) {
    if (name == own) return true;
  }
  return name.starts_with("SSH_") || name.starts_with("XDG_SESSION") || name == "XDG_RUNTIME_DIR";
}

// The record has the job that these chose.
bool chooses_job(std::string_view key) {
  return key == "ras" || key.starts_with("ras_") || key == "part";
}

TextMap variables_where(Job& job, const auto& is_wanted) {
  TextMap found;
  for (const std::string_view entry : job.setup().live().entries()) {
    const auto [name, value] = cut(entry, '=');
    if (!name.empty() && is_wanted(name)) found.emplace(name, value);
  }
  return found;
}

}  // namespace

Changes changes_for_launcher(Job& job, bool is_all_here) {
  Changes changes = start_changes(job, nullptr);
  changes.clear_exports(true);
  // The tasks get their GPUs from the record, or from their own host.
  for (const char* name : visibility_variables()) changes.unset(name);
  for (const char* name : rank_variables) changes.unset(name);
  // The record has the launch's address and port, which a platform's own need not be.
  if (job.has_trait(ROSTER_TRAIT_PLATFORM)) {
    for (const char* name : {"MASTER_ADDR", "MASTER_PORT", "PET_MASTER_ADDR", "PET_MASTER_PORT"})
      changes.unset(name);
  }
  changes.unset(part_parameter_variable);
  changes.stop_copying_into_containers();
  for (const auto& [key, given] : job.parameters().assignments()) {
    if (given.from_flag && !chooses_job(key) && (is_all_here || key != "hostname"))
      changes.put(cat(parameter_prefix, key), given.value);
  }
  if (!is_all_here) changes.unset(hostname_variable);
  return changes;
}

List names_to_pass_on(Job& job, const Changes& changes) {
  std::map<std::string_view, bool> is_set{{record_variable, true}};
  for (const std::string_view entry : job.setup().live().entries())
    is_set[cut(entry, '=').first] = true;
  for (const auto& [name, value] : changes.variables()) is_set[name] = value.has_value();
  List names;
  for (const auto& [name, set] : is_set) {
    if (set && is_identifier(name) && !is_about_this_host(job, name) && name != "_" &&
        name != "SHLVL")
      names.emplace_back(name);
  }
  return names;
}

List names_of_a_task() {
  std::set<std::string> names{rank_variables.begin(), rank_variables.end()};
  names.insert({part_variable, part_parameter_variable, device_variable});
  for (const std::string name : user_variables()) {
    // A site may choose each host's interface.
    if (!name.ends_with("_IFNAME"))
      names.insert({name, "APPTAINERENV_" + name, "SINGULARITYENV_" + name});
  }
  return {names.begin(), names.end()};
}

TextMap variables_of_this_host(Job& job) {
  return variables_where(job, std::bind_front(is_about_this_host, std::ref(job)));
}

TextMap oddly_named_variables(Job& job) {
  return variables_where(job, [](std::string_view name) { return !is_identifier(name); });
}

}  // namespace roster
