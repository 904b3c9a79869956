// OAR.
#include <map>
#include <set>

#include "adapter/start.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

// A line is " key = 'value' , key = 'value' ". Values may hold commas and unescaped quotes.
std::string_view property(std::string_view line, std::string_view key) {
  constexpr std::string_view between = "' , ";
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find(between, start), line.size() - 1);
    const auto [name, value] = cut(line.substr(start, end - start), '=');
    if (trim(name) == key && trim(value).starts_with('\'')) return trim(value).substr(1);
    start = end + between.size();
  }
  return {};
}

// The node file may count sockets, so only the properties tell the cores.
void read_cores(const Host& host) {
  const Setting file = host.variable("OAR_RESOURCE_PROPERTIES_FILE");
  if (!file) return;
  std::map<std::int64_t, std::set<std::string>> cpusets;
  // A site may put anything among the properties.
  std::string needed;
  host.keep_only(file.text(), needed);
  const auto visit = [&](const Line& line) {
    if (property(line.text, "type") != "default") return;
    const std::string_view name = property(line.text, "network_address");
    const std::string_view cpuset = property(line.text, "cpuset");
    const auto node = host.find_node(name);
    if (!node || cpuset.empty() || !cpusets[*node].emplace(cpuset).second) return;
    needed += cat("type = 'default' , network_address = '", name, "' , cpuset = '", cpuset, "'\n");
  };
  if (const auto unreadable = host.try_read_lines(file, visit, Comments::keep)) {
    host.warn_of(ROSTER_FACT_CORES_HERE, *unreadable, "; assuming one core for each slot");
  }
  host.keep_only(file.text(), needed);
  for (const auto& [node, cpus] : cpusets)
    host.set_node(node, ROSTER_NODE_FACT_CORES, std::ssize(cpus));
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.any_variable({"OAR_JOB_ID", "OAR_JOBID"});
  // Not OAR_RESOURCE_FILE, which is the properties file under oarsh.
  const Setting file = host.any_variable({"OAR_NODEFILE", "OAR_NODE_FILE", "OAR_FILE_NODES"});
  if (!file && !(id && file.exists())) return host.no_job(id, file.name());
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("OAR_JOB_NAME"));
  host.add_node_file(file);
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  host.apart(ROSTER_FACT_CORES_HERE, [&] { read_cores(host); });
  return done();
}

Outcome start_shell(const Host& host) { return remote_shell(host, {"oarsh"}); }

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "oar", 40),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "oarsh", 50)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("OAR_JOB_ID OAR_JOBID OAR_NODEFILE OAR_NODE_FILE OAR_FILE_NODES");
ROSTER_PLUGIN("oar", roster::plugin::readers)
