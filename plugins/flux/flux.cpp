// Flux. Its environment names no hosts, so they come from an R document.
#include <map>
#include <nlohmann/json.hpp>

#include "adapter/table.hpp"
#include "hostlist/expression.hpp"
#include "text/idset.hpp"

namespace roster::plugin {
namespace {

struct Resources {
  std::int64_t cores = 0;
  std::int64_t gpus = 0;
};

std::int64_t count_children(const nlohmann::json& entry, const char* kind) {
  return std::ssize(parse_ids(entry.at("children").value(kind, "")));
}

// R version 1 (Flux RFC 20): the node list runs in the order of the broker ranks.
void add_resources(const Host& host, const nlohmann::json& document) {
  if (document.at("version") != 1) fail("expected R version 1");
  const nlohmann::json& execution = document.at("execution");
  HostList names;
  for (const auto& list : execution.at("nodelist")) expand_into(names, list.get<std::string>());

  std::map<std::uint32_t, Resources> ranks;
  for (const auto& entry : execution.at("R_lite")) {
    const Resources each{count_children(entry, "core"), count_children(entry, "gpu")};
    for (const std::uint32_t rank : parse_ids(entry.at("rank").get<std::string>())) {
      ranks[rank].cores += each.cores;
      ranks[rank].gpus += each.gpus;
      if (ranks.size() > names.size()) fail("R_lite has more ranks than nodelist has hosts");
    }
  }
  if (names.empty() || ranks.size() != names.size()) {
    fail("R_lite has ", ranks.size(), " ranks but nodelist has ", names.size(), " hosts");
  }

  std::vector<std::int64_t> gpus(names.size());  // summed: a host may run several brokers
  std::size_t position = 0;
  for (const auto& [rank, resources] : ranks) {
    const std::int64_t node = host.add_node(names[position++], resources.cores);
    host.set_node(node, ROSTER_NODE_FACT_GPUS, gpus.at(node) += resources.gpus);
  }
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);
}

void read_resources(const Host& host, std::string_view path) {
  const auto source = host.open(path);
  // Line by line, so that a file that is no text is refused at once.
  std::string text;
  LineReader(*source, path, Comments::keep).for_each([&](const Line& line) {
    for (std::int64_t i = 0; i < line.repeats; ++i) text.append(line.text) += '\n';
  });
  const auto shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > 32) fail("it is nested too deeply");
    return true;
  };
  within(file_label(path), [&] {
    try {
      add_resources(host, nlohmann::json::parse(text, shallow));
    } catch (const nlohmann::json::exception& error) {
      fail("expected an R document: ", printable(error.what()));
    }
  });
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("FLUX_JOB_ID");
  const Setting resources = host.parameter("ras_flux_resources");
  if (resources) {
    resources.parse([&](std::string_view path) { read_resources(host, path); });
  } else if (!id && !host.variable("FLUX_URI")) {
    return not_mine("neither FLUX_JOB_ID nor FLUX_URI is set");
  } else if (id && host.variable("FLUX_JOB_NNODES").number(1) == 1) {
    host.add_node(host.hostname(), host.variable("FLUX_JOB_SIZE").number(1).value_or(1));
  } else {
    host.warn("Flux's environment names no hosts: save the output of `",
              id ? "flux job info $FLUX_JOB_ID R" : "flux kvs get resource.R",
              "` and give its path in the parameter ras_flux_resources");
  }
  host.tell_text(ROSTER_FACT_JOB_ID, (id ? id : host.variable("FLUX_ENCLOSING_ID")));
  return done();
}

Outcome read_task(const Host& host) {
  if (!host.any_variable({"FLUX_JOB_ID", "FLUX_URI"})) {
    return not_mine("neither FLUX_JOB_ID nor FLUX_URI is set");
  }
  // A batch script is no task, whatever rank the step that started the broker had.
  const bool one_node = host.variable("FLUX_JOB_NNODES").number(1) == 1;
  host.read_task({"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID",
                  one_node ? "FLUX_JOB_SIZE" : nullptr});
  return done();
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "flux", 90),
                             reader<read_task>(ROSTER_ROLE_TASK, "flux", 60)};

constexpr std::array parameters{parameter(ROSTER_PARAMETER_TEXT, "ras_flux_resources", nullptr,
                                          nullptr,
                                          "the path of the Flux job's R document, version 1")};

}  // namespace
}  // namespace roster::plugin

ROSTER_WAKES_ON("FLUX_JOB_ID FLUX_URI");
ROSTER_PLUGIN("flux", roster::plugin::readers, roster::plugin::parameters)
