#include "job/reshape.hpp"

#include "job/locate.hpp"
#include "job/visible.hpp"

namespace roster {
namespace {

// Null if the parameter only shows a part that the record has, or had.
const Assignment* new_part(Job& job) {
  const Assignment* given = job.parameters().assignment("part");
  if (given == nullptr || given->from_flag) return given;
  Environment& environment = given->origin == capture_origin
                                 ? job.setup().around_allocation().environment
                                 : job.environment();
  const auto& inherited = job.record().part;
  const bool is_shown = environment.find_export(part_parameter_variable) != nullptr ||
                        (inherited && inherited->parts == given->value);
  return is_shown ? nullptr : given;
}

Position find_host(const NodeTable& nodes, const Surroundings& around) {
  return locate(nodes.names(),
                {around.hostname, [&] { return around.environment.world().addresses(); }});
}

Position find_readers_node(const Reading& reading, const Surroundings& around) {
  const auto named_by = [&](int fact) {
    const Text& name = reading.text(fact);
    return name ? HostMatcher().find(reading.nodes.names(), *name) : std::nullopt;
  };
  Position node = named_by(ROSTER_FACT_THIS_NODE);
  if (!node) node = find_host(reading.nodes, around);
  return node ? node : named_by(ROSTER_FACT_THIS_NODE_GUESS);
}

Whereabouts whereabouts_in_reading(Job& job, const Reading& reading) {
  Setup& setup = job.setup();
  const Position readers_node = find_readers_node(reading, setup.around_allocation());
  if (setup.around_allocation().hostname == setup.hostname()) return {readers_node, readers_node};
  return {find_host(reading.nodes, setup.around_task()), readers_node, false};
}

Whereabouts whereabouts_in_record(Job& job, const Reading& reading) {
  const Record& record = job.record();
  const auto checked = [&](Count node) {
    if (node && (*node < 0 || *node >= std::ssize(reading.nodes)))
      fail(record_variable, " is damaged: it names a node that the job lacks; unset it");
    return node ? Position(*node) : std::nullopt;
  };
  Whereabouts found{.readers_node = checked(record.job->node)};
  // Several of a scheduler's nodes can be one host, so its word for this one comes first.
  const Detection* own = if_known(job, [&] { return &job.glance_at_scheduler(); });
  const Text name = own != nullptr && own->name == record.job->scheduler && !record.node
                        ? own->reading.text(ROSTER_FACT_THIS_NODE)
                        : std::nullopt;
  const bool has_same_name = job.setup().hostname() == record.job->hostname;
  if (record.node) {
    found.here = checked(record.node->node);
  } else if (name && is_in_later_step(job)) {
    found.here = HostMatcher().find(reading.nodes.names(), *name);
  } else {
    found.here =
        has_same_name ? found.readers_node : find_host(reading.nodes, job.setup().around_task());
  }
  found.is_readers_host = found.here ? found.here == found.readers_node : has_same_name;
  return found;
}

// A node whose own counts are not known is taken to be like this host.
Count node_capacity(Job& job, const Reading& reading, std::uint32_t node) {
  if (!reading.is_granted()) return std::nullopt;
  const auto number = [&](int fact) { return if_known(job, [&] { return job.number(fact); }); };
  const Count here = number(ROSTER_FACT_CORES_HERE);
  const Count per_slot = number(ROSTER_FACT_CORES_PER_SLOT);
  Count cores = reading.cores[node] ? reading.cores[node] : here;
  if (!cores && per_slot) cores = *per_slot * reading.nodes.slots(node);
  if (!cores) return std::nullopt;
  const Count gpus_here = number(ROSTER_FACT_GPUS_HERE);
  Count gpus = reading.gpus[node] ? reading.gpus[node] : gpus_here;
  if (!gpus) gpus = count_listed_gpus(gpu_variables_in(job.world()));
  return std::max(cores, gpus);
}

// A step that was started inside a part has its own nodes. So has one on some of the job's nodes.
void show_own_step(Job& job, Allocation& allocation, const Assignment* given) {
  if (job_is_recorded(job) && !is_in_later_step(job)) return;
  const Reading& step = job.live_scheduler().reading;
  const Count job_nodes = step[ROSTER_FACT_ENCLOSING_NODES].number;
  if (!job_nodes || (given != nullptr && given->from_flag && job_nodes == std::ssize(step.nodes)))
    return;
  allocation.show_step(step, find_readers_node(step, job.setup().around_allocation()));
}

}  // namespace

std::string parts_in_force(Job& job) {
  const auto& inherited = job.record().part;
  const Assignment* given = new_part(job);
  if (given == nullptr) return inherited ? inherited->parts : "";
  return inherited ? cat(inherited->parts, ',', given->value) : given->value;
}

bool is_in_later_step(Job& job) {
  const auto& section = job.record().job;
  return section && !holds_for(section->writer, to_step, job.inheritance().self);
}

bool job_is_recorded(Job& job) {
  return job.record().job && (!is_in_later_step(job) || !parts_in_force(job).empty());
}

Allocation reshape(Job& job) {
  const Reading& reading = job.scheduler().reading;
  Allocation allocation(reading,
                        job_is_recorded(job) ? whereabouts_in_record(job, reading)
                                             : whereabouts_in_reading(job, reading),
                        job.parameters().is_on("short_names"));
  const std::string parts = parts_in_force(job);
  if (parts.empty()) return allocation;
  const Assignment* given = new_part(job);
  // The capacity of a recorded part was checked when it was cut, on a host that knew more.
  const NodeCapacity capacity = [&](std::uint32_t node) {
    return given != nullptr ? node_capacity(job, reading, node) : std::nullopt;
  };
  within(given != nullptr ? cat("parameter part (", given->origin, ")") : record_variable,
         [&] { allocation.take_part(parts, capacity); });
  show_own_step(job, allocation, given);
  return allocation;
}

Share share_of_this_host(Job& job) {
  const Allocation& allocation = job.allocation();
  const Share share = allocation.share_here();
  if (share.empty()) {
    job.warn(printable(job.setup().hostname()), " is outside the part ", allocation.parts_text(),
             ", which has no CPU, GPU or memory here; `roster hosts` lists its nodes");
  }
  return share;
}

}  // namespace roster
