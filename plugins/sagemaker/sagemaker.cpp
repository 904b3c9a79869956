// SageMaker training jobs, with or without its toolkit in the image.
#include "adapter/json.hpp"
#include "adapter/peers.hpp"
#include "adapter/table.hpp"

namespace roster::plugin {
namespace {

List list_in(const Setting& variable) {
  if (!variable) return {};
  return variable.parse([](std::string_view text) {
    return read_json(text, "a JSON list of names",
                     [](const Json& list) { return list.get<List>(); });
  });
}

// Where the job has unlike groups of instances, those that were chosen to train are one job, and
// each of the others is its own.
List hosts_by_toolkit(const Host& host) {
  const List chosen = list_in(host.variable("SM_DISTRIBUTION_INSTANCE_GROUPS"));
  const Setting groups = host.variable("SM_INSTANCE_GROUPS_DICT");
  if (chosen.empty() || !groups) return list_in(host.variable("SM_HOSTS"));
  const std::string own(host.variable("SM_CURRENT_INSTANCE_GROUP").text());
  return groups.parse([&](std::string_view text) {
    return read_json(text, "groups with their hosts, in JSON", [&](const Json& by_name) {
      List hosts;
      for (const std::string& group :
           own.empty() || std::ranges::count(chosen, own) > 0 ? chosen : List{own}) {
        for (const Json& name : by_name.at(group).at("hosts"))
          hosts.push_back(name.get<std::string>());
      }
      return hosts;
    });
  });
}

// Returns the hosts, and this one's name among them.
std::pair<List, std::string> hosts_by_file(const Host& host, const std::string& path) {
  const std::string text = read_text(*host.open(path), path);
  return within(file_label(path), [&] {
    return read_json(text, "`hosts` and `current_host` in JSON", [](const Json& config) {
      return std::pair(config.at("hosts").get<List>(),
                       config.at("current_host").get<std::string>());
    });
  });
}

// The host's own name is none of the listed ones.
Outcome read_allocation(const Host& host) {
  const Setting name = host.variable("TRAINING_JOB_NAME");
  const Setting listed = host.variable("SM_HOSTS");
  if (!name && !listed) return not_mine("neither TRAINING_JOB_NAME nor SM_HOSTS is set");
  const Setting base = host.variable("SAGEMAKER_BASE_DIR");
  const std::string path = cat(base ? base.text() : "/opt/ml", "/input/config/resourceconfig.json");
  if (!listed && !host.can_open(Setting(path, path.c_str())))
    return not_mine(cat("SM_HOSTS is not set, and there is no ", file_label(path)));
  host.tell_text(ROSTER_FACT_JOB_ID, name);
  host.tell_text(ROSTER_FACT_JOB_NAME, name);
  host.set(ROSTER_FACT_TRAITS, traits_of_peers);
  if (host.is_glance()) return done();

  const auto [hosts, own] = listed ? std::pair(hosts_by_toolkit(host),
                                               std::string(host.variable("SM_CURRENT_HOST").text()))
                                   : hosts_by_file(host, path);
  Peers peers{.source = listed ? listed.name() : "resourceconfig.json", .names = hosts};
  if (const auto at = std::ranges::find(hosts, own); at != hosts.end())
    peers.here = at - hosts.begin();
  host.apart(ROSTER_FACT_GPUS_HERE, [&] {
    const Setting gpus = host.variable("SM_NUM_GPUS");
    peers.gpus = gpus.number();
    host.cite(ROSTER_FACT_GPUS_HERE, gpus.name());
  });
  report_peers(host, peers);
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "sagemaker", 18)};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("TRAINING_JOB_NAME SM_HOSTS");
ROSTER_PLUGIN("sagemaker", roster::plugin::readers)
