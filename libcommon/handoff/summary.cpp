#include <algorithm>

#include "handoff/reports.hpp"
#include "hostlist/expression.hpp"
#include "job/facts.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

Value get(Job& job, std::string_view key) { return value_of(job, find_fact(key)); }

std::string counted(std::int64_t count, const char* thing) {
  return cat(count, ' ', thing, count == 1 ? "" : "s");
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
  std::string text = printable(job.setup().hostname());
  if (!allocation.here())
    return allocation.nodes().empty() ? text : text + " (not a compute node of the job)";
  text += cat(" (node ", *allocation.here());
  if (const Count cores = get(job, "cores").number()) text += ", " + counted(*cores, "core");
  if (const Count cores = get(job, "task_cores").number()) text += cat(", ", *cores, " a task");
  const Count gpus = reader_of(job, find_node_fact("gpus"))(*allocation.here()).number();
  if (gpus > 0) text += ", " + counted(*gpus, "GPU");
  return text + ')';
}

std::string describe_task(Job& job) {
  const auto place = [&](const char* what, const char* index_key, const char* size_key) {
    const Count index = get(job, index_key).number();
    const Count size = get(job, size_key).number();
    return index ? cat(what, *index, size ? cat(" of ", *size) : "") : "";
  };
  return cat(place("rank ", "rank", "size"), place(", local rank ", "local_rank", "local_size"),
             " (", job.launcher().name(), ')');
}

}  // namespace

std::string summary_of(Job& job) {
  const NodeTable& nodes = job.readable_nodes();
  const Allocation& allocation = job.allocation();
  std::string lines;
  const auto line = [&](std::string_view label, const std::string& text) {
    lines += cat(padded(label, 13), text, '\n');
  };
  const auto shown = [&](const char* key) {
    return printable(get(job, key).text().value_or("not known"));
  };
  const Text id = get(job, "job_id").text();
  line("scheduler", cat(job.scheduler().name(), id ? cat(" (job ", printable(*id), ')') : ""));
  if (allocation.part()) line("part", printable(job.parameters().text("part")));
  line("nodes", nodes.empty()
                    ? "not known"
                    : cat(nodes.size(), ": ", printable(fold(nodes.names().list()), 160)));
  if (!nodes.empty()) line("slots", describe_slots(nodes));
  if (allocation.launch_node()) line("launch node", *allocation.launch_node());
  line("this host", describe_host(job));
  if (job.in_task()) line("task", describe_task(job));
  line("main", cat(shown("main_address"), ", port ", shown("main_port")));
  return lines;
}

}  // namespace roster
