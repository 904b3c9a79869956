#include "launch/second_launcher.hpp"

#include "job/gpus.hpp"
#include "job/task.hpp"

namespace roster {
namespace {

using Names = const char* roster_plugin::*;

bool is_any_listed(Job& job, Names names, const IsSet& is_wanted) {
  for (const Plugin& plugin : job.selector().all_plugins(is_wanted)) {
    if (plugin.table->size < offsetof(roster_plugin, node_launchers) + sizeof(char*) ||
        plugin.table->*names == nullptr)
      continue;
    for (const std::string_view name : split(plugin.table->*names, " ")) {
      if (is_wanted(std::string(name))) return true;
    }
  }
  return false;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

void warn_of_second_launcher(Job& job, const List& command, std::int64_t tasks,
                             std::int64_t nodes) {
  const std::string_view name = file_name(command.front());
  const auto is_it = [&](const std::string& listed) { return listed == name; };
  job.selector().all_plugins();
  if (tasks > 1 && is_any_listed(job, &roster_plugin::job_launchers, is_it)) {
    job.warn("`roster run` starts ", tasks, " copies of ", name,
             ", and each will start its own tasks; leave ", name, " out");
  } else if (tasks > nodes && is_any_listed(job, &roster_plugin::node_launchers, is_it)) {
    job.warn("a node gets several copies of ", name,
             ", and each will start its own workers; give --per node, or leave ", name, " out");
  }
}

// Any word counts, in shell code too, since the launcher often follows a wrapper.
bool names_node_launcher(Job& job, const List& command) {
  const std::string code = join(command, " ");
  const auto words = split(code, " \t\n;&|(");
  return is_any_listed(job, &roster_plugin::node_launchers, [&](const std::string& name) {
    return std::ranges::count(words, name, file_name) > 0;
  });
}

bool has_several_gpus(Job& job) {
  return if_known(job, [&] { return find_gpus(job).count > task_of(job).local_size.value_or(1); });
}

}  // namespace roster
