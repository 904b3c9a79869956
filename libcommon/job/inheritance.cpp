#include "job/inheritance.hpp"

#include "hostlist/name.hpp"
#include "job/arrival.hpp"
#include "job/job.hpp"

namespace roster {
namespace {

std::string job_key(const Detection& found) {
  const Reading& reading = found.reading;
  if (!found.winner || !reading.is_granted()) return "";
  return cat(found.name, ' ', reading.text(ROSTER_FACT_JOB_ID).value_or(""));
}

// With no scheduler in sight, the process may just have a clean environment.
std::string source_key(const Detection& found) {
  const Reading& reading = found.reading;
  if (!found.winner || (reading.has(ROSTER_TRAIT_NO_SCHEDULER) && !found.winner->named)) return "";
  return reading.is_granted() ? job_key(found) : cat(found.name, ' ', reading.parameters_read);
}

std::string task_key(const Detection& found) {
  const Reading& reading = found.reading;
  const Count rank = reading[ROSTER_FACT_RANK].number;
  if (!rank) return "";
  return cat(found.name, ' ', reading.text(ROSTER_FACT_STEP_ID).value_or(""), ' ', *rank, '/',
             reading[ROSTER_FACT_SIZE].number.value_or(0));
}

// Where the record has the job, a task in a container may have no plugins, and needs none.
const Detection* try_to_detect(Job& job, bool may_fail, const auto& detect) {
  return job.notes().quietly(
      [&] { return may_fail ? or_unknown(job, [&] { return &detect(); }) : &detect(); });
}

Identity identify(Job& job, bool has_job_section) {
  Identity self{.host = job.setup().hostname()};
  const Detection* first = try_to_detect(job, has_job_section, [&]() -> auto& {
    return has_job_section ? job.glance_at_scheduler() : job.live_scheduler();
  });
  if (first != nullptr) {
    self.job = job_key(*first);
    self.source = source_key(*first);
    self.step = first->reading.text(ROSTER_FACT_STEP_ID).value_or("");
    // A host file does not change which job this is.
    if (first->reading.has(ROSTER_TRAIT_DECLARED))
      self.job = job_key(job.notes().quietly([&] { return job.glance_at_granted_job(); }));
  }
  const Detection* task = try_to_detect(job, true, [&]() -> auto& { return job.live_launcher(); });
  if (task != nullptr) self.task = task_key(*task);
  return self;
}

std::unique_ptr<RecordedNodes> read_nodes(Job& job, const JobSection& section) {
  return within(record_variable, [&] {
    World& world = job.setup().around_allocation().environment.world();
    const Text& path = section.nodes_file;
    return std::make_unique<RecordedNodes>(unpack_nodes(
        path ? read_all(*world.open(*path, NamedBy::environment), *path) : section.nodes));
  });
}

// A worker that a task's own launcher started has that task's port.
bool is_writers_task(Job& job, const Record& record, const Identity& self) {
  if (self.task.empty() || record.writer->task.empty()) return false;
  if (self.task == record.writer->task) return true;
  const Reading& launcher = job.live_launcher().reading;
  return launcher[ROSTER_FACT_MAIN_PORT].number &&
         job.environment().find_export("MASTER_PORT") != nullptr;
}

// Under --here, the job and its part are the capture's.
Record inherited_record(Setup& setup) {
  Record record = setup.environment().record();
  if (setup.allocation_is_from_elsewhere()) {
    const Record& captured = setup.around_allocation().environment.record();
    record.job = captured.job;
    record.node.reset();
    if (!record.part) record.part = captured.part;
  }
  return record;
}

}  // namespace

Inheritance find_inheritance(Job& job) {
  Inheritance found{.record = inherited_record(job.setup())};
  Record& record = found.record;
  found.self = identify(job, record.job.has_value());
  if (job.setup().is_arriving()) {
    if (!record.job || !record.launch)
      fail(record_variable, " holds no launch; only `roster run` starts `roster task`");
    found.nodes = read_nodes(job, *record.job);
    take_own_row(job, found);
    return found;
  }

  Identity reader = found.self;
  if (record.job && holds_for(record.job->writer, JobSection::ties, reader)) {
    found.nodes = read_nodes(job, *record.job);
    // A container has a name of its own, which is no other node's.
    if (record.node && reader.host != record.node->writer.host &&
        !found.nodes->map.find_node(reader.host))
      found.self.host = reader.host = record.node->writer.host;
  }
  found.is_from_another_job = record.writer && !holds_for(*record.writer, to_job, reader);
  found.has_stale_task = found.is_from_another_job && is_writers_task(job, record, reader);
  std::optional<GpuSection> gpus = record.gpus;
  record.drop_foreign_sections(reader);
  if (!record.gpus) found.foreign_gpus = std::move(gpus);
  return found;
}

}  // namespace roster
