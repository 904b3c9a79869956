// Flux. Its environment names no hosts, so they come from the broker on this node.
#include <algorithm>

#include "adapter/table.hpp"
#include "documents.hpp"
#include "run.hpp"
#include "text/idset.hpp"

namespace roster::plugin::flux {
namespace {

constexpr const char* outside_flux = "neither FLUX_JOB_ID nor FLUX_URI is set";

constexpr std::array facts_of_jobspec{ROSTER_FACT_JOB_NAME, ROSTER_FACT_QUEUE,
                                      ROSTER_FACT_SUBMIT_DIR};

Ids distinct(std::string_view list) {
  Ids ids = parse_ids(list);
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::int64_t count_distinct(std::string_view list) { return std::ssize(distinct(list)); }

void report_end(const Host& host, const Resources& resources, const std::string& source) {
  host.set(ROSTER_FACT_END_TIME, resources.end_time);
  host.cite(ROSTER_FACT_END_TIME, source);
}

// Brokers that share a host may list the same cores, so its slots can be more than those.
void add_nodes(const Host& host, const Resources& resources, const std::string& source) {
  std::vector<Resources::Broker> on_node;
  for (std::size_t i = 0; i < resources.brokers.size(); ++i) {
    const auto& [cores, gpus] = resources.brokers[i];
    const std::size_t node = host.add_node(resources.hosts[i], count_distinct(cores));
    on_node.resize(std::max(on_node.size(), node + 1));
    on_node[node].cores += cores + ',';
    on_node[node].gpus += gpus + ',';
  }
  for (std::int64_t node = 0; node < std::ssize(on_node); ++node) {
    host.set_node(node, ROSTER_NODE_FACT_CORES, count_distinct(on_node[node].cores));
    host.set_node(node, ROSTER_NODE_FACT_GPUS, count_distinct(on_node[node].gpus));
  }
  if (const auto here = host.find_node(host.hostname()))
    host.set_gpu_ids(distinct(on_node[*here].gpus), source);
  for (const int fact :
       {int{ROSTER_FACT_NODES}, int{ROSTER_FACT_CORES_HERE}, int{ROSTER_FACT_GPUS_HERE}})
    host.cite(fact, source);
  report_end(host, resources, source);
}

// False if the file is the batch script's, which `flux run` has passed on to a job of other nodes.
bool add_nodes_of_file(const Host& host, const Setting& file, Count job_nodes) {
  const Resources resources = file.parse([&](std::string_view path) {
    const std::string text = read_text(*host.open(path), path);
    return within(file_label(path), [&] { return parse_resources(text); });
  });
  if (job_nodes && job_nodes != std::ssize(resources.brokers)) return false;
  within(file.name(), [&] { add_nodes(host, resources, file.name()); });
  return true;
}

Count nodes_of_job(const Host& host) {
  return host.variable("FLUX_JOB_ID") ? host.variable("FLUX_JOB_NNODES").number(1) : std::nullopt;
}

std::vector<std::string> question_for_resources(const Host& host) {
  const Setting id = host.variable("FLUX_JOB_ID");
  if (id) return {"flux", "job", "info", std::string(id.text()), "R"};
  return {"flux", "kvs", "get", "resource.R"};
}

Outcome read_allocation(const Host& host) {
  const Setting id = host.variable("FLUX_JOB_ID");
  const Setting file = host.parameter("ras_flux_resources");
  if (!file && !id && !host.variable("FLUX_URI")) return not_mine(outside_flux);
  host.tell_text(ROSTER_FACT_JOB_ID, id ? id : host.variable("FLUX_ENCLOSING_ID"));
  host.tell_text(ROSTER_FACT_SCRATCH, host.variable("FLUX_JOB_TMPDIR"));
  if (host.is_glance()) return done();
  for (const int fact : facts_of_jobspec) host.can_ask_for({ROSTER_TEXT_FACT(fact)});
  const Count nodes = nodes_of_job(host);
  if (file && add_nodes_of_file(host, file, nodes)) return done();

  host.can_ask_for({ROSTER_FACT_NODES, ROSTER_FACT_END_TIME});
  if (nodes == 1) {
    host.add_node(host.hostname(), host.variable("FLUX_JOB_SIZE").number(1).value_or(1));
  } else {
    host.warn_of(
        ROSTER_FACT_NODES,
        file ? "ras_flux_resources is another job's, since FLUX_JOB_NNODES differs from its nodes. "
             : "",
        "Flux's environment names no hosts: let roster run `",
        printable(join(question_for_resources(host), " ")),
        "` (the parameter ask, and flux on PATH), or give the path of its output in the "
        "parameter ras_flux_resources");
  }
  return done();
}

Outcome read_task(const Host& host) {
  if (!host.any_variable({"FLUX_JOB_ID", "FLUX_URI"})) return not_mine(outside_flux);
  // A batch script is no task, whatever rank the step that started the broker had.
  const Count nodes = host.variable("FLUX_JOB_NNODES").number(1);
  host.read_task({"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID",
                  nodes == 1 ? "FLUX_JOB_SIZE" : nullptr});
  host.tell_text(ROSTER_FACT_STEP_ID, host.variable("FLUX_JOB_ID"));
  // Nothing but the list itself tells which GPUs a task was given. Flux writes -1 for none.
  if (const Setting gpus = host.variable("CUDA_VISIBLE_DEVICES"); gpus && gpus.text() != "-1")
    host.set(ROSTER_FACT_TASK_GPUS, std::ssize(split(gpus.text(), ",")));
  if (!nodes || nodes == 1) return done();
  host.can_ask_for({ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST)});
  if (nodes == host.variable("FLUX_JOB_SIZE").number(1)) {
    host.set(ROSTER_FACT_LOCAL_SIZE, 1);
  } else {
    host.can_ask_for({ROSTER_FACT_LOCAL_SIZE});
  }
  return done();
}

bool ask_for_resources(const Host& host, const std::function<void(const Resources&)>& use) {
  return host.ask(question_for_resources(host), ROSTER_ASK_LOCALLY, [&](std::string_view reply) {
    const Resources resources = parse_resources(reply);
    use(resources);
    return resources.needed;
  });
}

bool ask_for_task_map(const Host& host) {
  Place place{};
  const std::vector<std::string> question{"flux", "job", "taskmap",
                                          std::string(host.variable("FLUX_JOB_ID").text())};
  const bool asked = host.ask(question, ROSTER_ASK_LOCALLY, [&](std::string_view reply) {
    place = find_in_task_map(reply, host.variable("FLUX_TASK_RANK").number().value_or(0));
    if (host.variable("FLUX_TASK_LOCAL_ID").number() >= place.tasks_there)
      fail("it has fewer tasks on this node than FLUX_TASK_LOCAL_ID shows");
    return std::string(reply);
  });
  if (!asked) return false;
  host.set(ROSTER_FACT_LOCAL_SIZE, place.tasks_there);
  host.cite(ROSTER_FACT_LOCAL_SIZE, "the task map");
  host.cite(ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST), "the task map");
  // The first node is the main host unless another is told.
  return place.node_of_rank_zero == 0 || ask_for_resources(host, [&](const Resources& resources) {
           if (place.node_of_rank_zero >= std::ssize(resources.hosts))
             fail("it lacks the node of rank 0");
           host.set_text(ROSTER_FACT_MAIN_HOST, resources.hosts[place.node_of_rank_zero]);
         });
}

// A batch script's own job is one of the enclosing instance, which need not answer a user at all.
bool ask_for_jobspec(const Host& host) {
  const Setting own = host.variable("FLUX_JOB_ID");
  const std::string id((own ? own : host.variable("FLUX_ENCLOSING_ID")).text());
  if (id.empty() || id.starts_with('-')) return false;
  List question{"flux", "job", "info", id, "jobspec"};
  if (!own) question.insert(question.begin() + 1, "--parent");
  try {
    return host.ask(question, ROSTER_ASK_LOCALLY, [&](std::string_view reply) {
      const Jobspec spec = parse_jobspec(reply);
      host.set_text(ROSTER_FACT_JOB_NAME, spec.name);
      host.set_text(ROSTER_FACT_QUEUE, spec.queue);
      host.set_text(ROSTER_FACT_SUBMIT_DIR, spec.directory);
      for (const int fact : facts_of_jobspec) host.cite(ROSTER_TEXT_FACT(fact), "the jobspec");
      return spec.needed;
    });
  } catch (const Error&) {
    return false;
  }
}

Outcome ask_broker(const Host& host) {
  if (host.variable("FLUX_JOB_ID").text().starts_with('-'))
    return not_mine("FLUX_JOB_ID is no job's id");
  const int wanted = host.wanted();
  if (std::ranges::count(facts_of_jobspec, wanted - ROSTER_TEXT_FACT(0)) > 0)
    return done_if(ask_for_jobspec(host));
  if (wanted != ROSTER_FACT_NODES && wanted != ROSTER_FACT_END_TIME)
    return done_if(ask_for_task_map(host));
  return done_if(ask_for_resources(host, [&](const Resources& resources) {
    (wanted == ROSTER_FACT_NODES ? add_nodes : report_end)(host, resources, "the broker's R");
  }));
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "flux", 90),
                             reader<read_task>(ROSTER_ROLE_TASK, "flux", 60),
                             reader<ask_broker>(ROSTER_ROLE_INQUIRY, "flux", 0),
                             reader<start_tasks>(ROSTER_ROLE_START, "flux", 50),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "flux", 50)};

constexpr std::array parameters{
    parameter(ROSTER_PARAMETER_TEXT, "ras_flux_resources", nullptr, nullptr,
              "the path of the Flux job's R document, instead of asking for it")};

}  // namespace
}  // namespace roster::plugin::flux

ROSTER_WAKES_ON("FLUX_JOB_ID FLUX_URI");
ROSTER_PLUGIN_PLACED_BY("FLUX_TASK_* FLUX_JOB_ID FLUX_JOB_SIZE FLUX_JOB_NNODES FLUX_PMI_*", "flux",
                        roster::plugin::flux::readers, roster::plugin::flux::parameters)
