// Vertex AI custom training jobs.
#include "adapter/json.hpp"
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

// The primary and then the workers. Later pools hold servers and evaluators, which do not train.
constexpr std::array training_pools{"workerpool0", "chief", "master", "workerpool1", "worker"};

// The specification also holds the job's arguments and environment, which a capture must not.
std::string without_job(std::string_view text, bool is_vertex) {
  if (!is_vertex) return "";
  try {
    return read_json(text, "", [](const Json& spec) {
      return Json{{"cluster", spec.at("cluster")}, {"task", spec.at("task")}}.dump();
    });
  } catch (const Error&) {
    return "\"workerpool0\"";
  }
}

Peers read_cluster(const Setting& variable, const Json& spec) {
  const Json& cluster = spec.at("cluster");
  const Json& task = spec.at("task");
  Peers peers{.source = variable.name()};
  for (const char* pool : training_pools) {
    if (!cluster.contains(pool)) continue;
    const List members = cluster[pool].get<List>();
    if (task.at("type") == pool)
      peers.here = std::ssize(peers.names) +
                   parse_integer(task.at("index").dump(), 0, std::ssize(members) - 1);
    for (const std::string& member : members)
      peers.names.push_back(member.substr(0, member.rfind(':')));
  }
  peers.count = std::ssize(peers.names);
  return peers;
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("CLOUD_ML_JOB_ID");
  const Setting spec = host.variable("CLUSTER_SPEC");
  // Other tools have a variable of this name too.
  const bool is_vertex = id || spec.text().find("\"workerpool0\"") != std::string_view::npos;
  if (spec) host.keep_only('$' + spec.name(), without_job(spec.text(), is_vertex));
  if (!is_vertex) return not_mine("CLOUD_ML_JOB_ID is not set");
  host.tell_text(ROSTER_FACT_JOB_ID, id);
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();
  if (!spec) {
    report_lone_node(host);
    return done();
  }
  report_peers(host, spec.parse([&](std::string_view text) {
    return read_json(text, "`cluster` and `task` in JSON",
                     [&](const Json& document) { return read_cluster(spec, document); });
  }));
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "vertex", 18)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("CLOUD_ML_JOB_ID CLUSTER_SPEC");
ROSTER_PLUGIN("vertex", roster::plugin::readers)
