// OAR.
#include <map>
#include <set>

#include "adapter/start.hpp"
#include "adapter/table.hpp"
#include "oarstat.hpp"

namespace roster::plugin::oar {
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

// The node file may count sockets, so only the properties tell the cores. Sites with GPUs add
// `gpudevice`, as a number or a device file.
void read_properties(const Host& host) {
  const Setting file = host.variable("OAR_RESOURCE_PROPERTIES_FILE");
  if (!file) return;
  struct Granted {
    std::set<std::string> cpusets;
    std::set<std::uint32_t> gpus;
  };
  std::map<std::int64_t, Granted> nodes;
  bool has_gpus = false;
  // A site may put anything among the properties.
  std::string needed;
  host.keep_only(file.text(), needed);
  const auto visit = [&](const Line& line) {
    if (property(line.text, "type") != "default") return;
    const std::string_view name = property(line.text, "network_address");
    const std::string_view cpuset = property(line.text, "cpuset");
    const std::string_view device = property(line.text, "gpudevice");
    const Count gpu = to_integer(
        device.substr(device.starts_with('/') ? device.find_last_not_of("0123456789") + 1 : 0));
    const auto node = host.find_node(name);
    if (!node) return;
    if (!cpuset.empty()) nodes[*node].cpusets.emplace(cpuset);
    if (gpu >= 0 && gpu < max_ranks) has_gpus |= nodes[*node].gpus.insert(*gpu).second;
    needed += cat("type = 'default' , network_address = '", name, "' , cpuset = '", cpuset,
                  "' , gpudevice = '", gpu ? cat(*gpu) : "", "'\n");
  };
  if (const auto unreadable = host.try_read_lines(file, visit, Comments::keep)) {
    host.warn_of(ROSTER_FACT_CORES_HERE, *unreadable, "; assuming one core for each slot");
  }
  host.keep_only(file.text(), needed);
  std::vector<Ids> gpus;
  for (const auto& [node, granted] : nodes) {
    if (!granted.cpusets.empty())
      host.set_node(node, ROSTER_NODE_FACT_CORES, std::ssize(granted.cpusets));
    gpus.resize(node + 1);
    gpus[node].assign(granted.gpus.begin(), granted.gpus.end());
  }
  if (has_gpus) host.set_gpus_of_nodes(gpus, file.name());
}

// OAR_ARRAY_INDEX is 1 outside an array too.
void read_grant(const Host& host) {
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("OAR_JOB_NAME"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.any_variable({"OAR_O_WORKDIR", "OAR_WORKDIR"}));
  host.can_ask_for(
      {ROSTER_FACT_END_TIME, ROSTER_FACT_RESTART_COUNT, ROSTER_TEXT_FACT(ROSTER_FACT_QUEUE)});
  const Setting index = host.variable("OAR_ARRAY_INDEX");
  index.text() == "1" ? host.can_ask_for({ROSTER_FACT_ARRAY_ELEMENT})
                      : host.tell(ROSTER_FACT_ARRAY_ELEMENT, index);
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.any_variable({"OAR_JOB_ID", "OAR_JOBID"});
  // Not OAR_RESOURCE_FILE, which is the properties file under oarsh.
  const Setting file = host.any_variable({"OAR_NODEFILE", "OAR_NODE_FILE", "OAR_FILE_NODES"});
  if (!file && !(id && file.exists())) return host.no_job(id, file.name());
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  read_grant(host);
  host.add_node_file(file);
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
  host.apart(ROSTER_FACT_CORES_HERE, [&] { read_properties(host); });
  return done();
}

Outcome start_shell(const Host& host) { return remote_shell(host, {"oarsh"}); }

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "oar", 40),
                             reader<ask_oarstat>(ROSTER_ROLE_INQUIRY, "oar", 0),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "oarsh", 50)};

}  // namespace
}  // namespace roster::plugin::oar

ROSTER_WAKES_ON("OAR_JOB_ID OAR_JOBID OAR_NODEFILE OAR_NODE_FILE OAR_FILE_NODES");
ROSTER_PLUGIN_PLACED_BY("OAR_NODE*FILE OAR_FILE_NODES", "oar", roster::plugin::oar::readers)
