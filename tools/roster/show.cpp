#include <algorithm>

#include "handoff/json.hpp"
#include "hostlist/expression.hpp"
#include "model.hpp"
#include "request.hpp"

namespace roster::command {
namespace {

void show_json(Job& job, Session& session) {
  std::string values;
  for (const ModelKey& key : model_keys()) {
    values +=
        cat("  \"", key.name,
            "\": ", std::visit([](const auto& v) { return json_value(v); }, key.read(job)), ",\n");
  }
  if (job.allocation().node_rank) job.gpus();

  Writer& out = session.quiet_output();
  out.write("{\n", values, "  \"nodes\": [");
  const NodeTable& nodes = job.allocation().nodes;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    out.write(node > 0 ? "," : "", "\n    {\"name\": \"", nodes.name(node), R"(", "slots": )",
              nodes.slots(node), ", \"cores\": ", json_value(nodes.cores[node]),
              ", \"gpus\": ", json_value(job.gpus_of(node)), '}');
  }
  out.write(nodes.empty() ? "" : "\n  ", "],\n  \"warnings\": [");
  const char* comma = "";
  for (const std::string& warning : std::exchange(job.warnings(), {}))
    out.write(std::exchange(comma, ", "), json_string(warning));
  out.write("]\n}\n");
}

std::string describe_slots(const NodeTable& nodes) {
  std::int64_t fewest = nodes.slots(0);
  std::int64_t most = fewest;
  for (std::size_t node = 1; node < nodes.size(); ++node) {
    fewest = std::min(fewest, nodes.slots(node));
    most = std::max(most, nodes.slots(node));
  }
  if (nodes.size() == 1) return cat(most);
  return cat(nodes.total_slots(), " (", fewest, fewest == most ? "" : cat(" to ", most),
             " a node)");
}

std::string describe_host(Job& job) {
  const Allocation& allocation = job.allocation();
  std::string text = printable(job.hostname());
  if (!allocation.node_rank)
    return allocation.nodes.empty() ? text : text + " (not a compute node of the job)";
  text += cat(" (node ", *allocation.node_rank);
  if (const Count cores = allocation.cores_here())
    text += cat(", ", *cores, *cores == 1 ? " core" : " cores");
  if (const Count cores = allocation.task_cores_here()) text += cat(", ", *cores, " a task");
  if (const Count gpus = job.gpus().count; gpus > 0)
    text += cat(", ", *gpus, *gpus == 1 ? " GPU" : " GPUs");
  return text + ')';
}

std::string describe_task(const Task& task) {
  const auto place = [](const char* what, Count index, Count size) {
    return index ? cat(what, *index, size ? cat(" of ", *size) : "") : "";
  };
  return cat(place("rank ", task.rank, task.size),
             place(", local rank ", task.local_rank, task.local_size), " (",
             task.launcher.value_or(""), ')');
}

void show_summary(Job& job, Session& session) {
  const Allocation& allocation = job.allocation();
  const NodeTable& nodes = allocation.nodes;
  std::string lines;
  const auto line = [&](std::string_view label, const std::string& text) {
    lines += cat(label, std::string(13 - label.size(), ' '), text, '\n');
  };
  line("scheduler",
       allocation.scheduler +
           (allocation.job_id ? cat(" (job ", printable(*allocation.job_id), ')') : ""));
  if (const auto& part = allocation.part) line("part", cat(part->index, '/', part->count));
  line("nodes", nodes.empty()
                    ? "not known"
                    : cat(nodes.size(), ": ", printable(fold(nodes.names().list()), 160)));
  if (!nodes.empty()) line("slots", describe_slots(nodes));
  if (allocation.launch_node) line("launch node", *allocation.launch_node);
  line("this host", describe_host(job));
  if (job.task().rank) line("task", describe_task(job.task()));
  const Rendezvous& main = job.rendezvous();
  line("main", cat(printable(main.address.value_or("not known")), ", port ", main.port));
  session.output().write(lines);
}

}  // namespace

void run_show(const Request& request, Session& session) {
  (request.json ? show_json : show_summary)(session.job(), session);
}

}  // namespace roster::command
