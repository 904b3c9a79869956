#include <algorithm>

#include "hostlist/expression.hpp"
#include "job/facts.hpp"
#include "job/memory.hpp"
#include "report/reports.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

Value get(Job& job, std::string_view key) { return value_of(job, find_fact(key)); }

std::string counted(std::int64_t count, const char* thing) {
  return cat(count, ' ', thing, count == 1 ? "" : "s");
}

// To a tenth of the largest unit that fits, rounded down.
std::string describe_bytes(std::int64_t bytes) {
  constexpr std::int64_t step = 1024;
  std::int64_t unit = step;
  const char* prefix = "KMGT";
  for (; prefix[1] != '\0' && bytes / unit >= step; ++prefix) unit *= step;
  const std::int64_t tenths = bytes % unit * 10 / unit;
  return cat(bytes / unit, tenths > 0 ? cat('.', tenths) : "", ' ', *prefix, "iB");
}

std::string describe_seconds(std::int64_t seconds) {
  const std::int64_t minutes = seconds / 60;
  const std::int64_t hours = minutes / 60;
  if (hours >= 24) return cat(counted(hours / 24, "day"), ' ', hours % 24, " h");
  if (hours > 0) return cat(hours, " h ", minutes % 60, " min");
  return minutes > 0 ? cat(minutes, " min ", seconds % 60, " s") : cat(seconds, " s");
}

std::string describe_job(Job& job) {
  List details;
  const auto add = [&](const char* label, const char* key) {
    if (const Text value = get(job, key).text()) details.push_back(label + printable(*value, 40));
  };
  add("job ", "job_id");
  add("index ", "array_index");
  add("name ", "job_name");
  add("queue ", "queue");
  if (get(job, "restart_count").number() > 0) add("restart ", "restart_count");
  return cat(job.scheduler().name, details.empty() ? "" : cat(" (", join(details, ", "), ')'));
}

// These two are empty where there is nothing to tell.
std::string describe_memory(Job& job) {
  if (!job.allocation().has_this_host()) return "";
  const Count all = memory_limits(job, true).usable;
  const Count own = job.notes().quietly([&] { return memory_limits(job, false).usable; });
  if (!all) return "";
  return describe_bytes(*all) + (own != all ? cat(", ", describe_bytes(*own), " a task") : "");
}

std::string describe_gpus(Job& job) {
  const Value ids = get(job, "gpu_ids");
  if (ids.list() == nullptr || ids.list()->empty()) return "";
  const Text vendor = get(job, "gpu_vendor").text();
  const Count device = job.in_task() ? get(job, "device").number() : std::nullopt;
  return cat(printable(*ids.text(), 100), vendor ? cat(" (", printable(*vendor), ')') : "",
             device ? cat(", this task on device ", *device) : "");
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
             " (", job.launcher().name, ')');
}

}  // namespace

std::string summary_of(Job& job) {
  const NodeTable& nodes = job.readable_nodes();
  const Allocation& allocation = job.allocation();
  std::string lines;
  const auto line = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) lines += cat(padded(label, 13), text, '\n');
  };
  const auto shown = [&](const char* key) {
    return printable(get(job, key).text().value_or("not known"));
  };
  line("scheduler", describe_job(job));
  line("part", printable(allocation.parts_text()));
  const std::string names = job.why_unnamed() ? ", whose names are not known"
                                              : ": " + printable(fold(nodes.names().list()), 160);
  line("nodes", nodes.empty() ? "not known" : cat(nodes.size(), names));
  if (!nodes.empty()) line("slots", describe_slots(nodes));
  if (allocation.launch_node()) line("launch node", *allocation.launch_node());
  line("this host", describe_host(job));
  line("memory", describe_memory(job));
  line("GPUs", describe_gpus(job));
  if (const Count left = get(job, "time_left").number()) line("time left", describe_seconds(*left));
  line("address", printable(get(job, "address").text().value_or("")));
  if (job.in_task()) line("task", describe_task(job));
  line("main", cat(shown("main_address"), ", port ", shown("main_port")));
  return lines;
}

}  // namespace roster
