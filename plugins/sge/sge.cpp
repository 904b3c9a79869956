// Grid Engine and its descendants.
#include <vector>

#include "adapter/start.hpp"
#include "adapter/table.hpp"
#include "grant.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin::sge {
namespace {

struct Queue {
  std::string name;
  std::int64_t slots;
};

// The file of a job lies in a folder named JOB_ID.TASK.
bool is_in_own_folder(std::string_view path, std::string_view id) {
  const auto parts = split(path, "/");
  return parts.size() >= 2 && parts[parts.size() - 2].starts_with(cat(id, '.'));
}

// Adds the hosts of PE_HOSTFILE, or says why the file is of no use here.
std::optional<std::string> add_parallel_job(const Host& host, const Setting& file,
                                            const Setting& id) {
  std::vector<Queue> queues;
  std::int64_t total = 0;
  auto unreadable = host.try_read_lines(file, [&](const Line& line) {
    std::string_view rest = line.text;
    const std::string_view name = take_word(rest);
    check_name(name);
    queues.push_back({std::string(name), parse_integer(take_word(rest), 1) * line.repeats});
    total += queues.back().slots;
    if (total > max_ranks) fail("more slots than the limit of ", max_ranks);
  });
  if (unreadable) return unreadable;
  if (queues.empty()) fail(file.name(), ": ", file_label(file.text()), " names no host");

  const Setting slots = host.variable("NSLOTS");
  if (id && slots.number().value_or(total) != total && !is_in_own_folder(file.text(), id.text())) {
    return "PE_HOSTFILE belongs to the job that submitted this one";
  }
  host.cite(ROSTER_FACT_NODES, file.name());
  for (const Queue& queue : queues) host.add_node(queue.name, queue.slots);
  // In a task on another host, NSLOTS is that host's share.
  if (host.variable("JOB_NAME").text() != "petask") {
    host.check_count(slots, total, "slots in PE_HOSTFILE");
  }
  return std::nullopt;
}

void add_this_host(const Host& host) {
  const Setting spelling = host.variable("HOSTNAME");
  const std::string_view own = host.hostname();
  host.add_node(same_host(spelling.text(), own) ? spelling.text() : own,
                host.variable("NSLOTS").number(1).value_or(1));
}

Outcome read_allocation(const Host& host) {
  const Setting file = host.variable("PE_HOSTFILE");
  const Setting spool = host.variable("SGE_JOB_SPOOL_DIR");
  if (!file && !spool) return not_mine("neither PE_HOSTFILE nor SGE_JOB_SPOOL_DIR is set");
  const Setting id = host.variable("JOB_ID");
  if (!file && !id) return not_mine("neither PE_HOSTFILE nor JOB_ID is set");

  host.tell_text(ROSTER_FACT_JOB_ID, id);
  if (const Setting index = host.variable("SGE_TASK_ID"); index.text() != "undefined")
    host.tell(ROSTER_FACT_ARRAY_INDEX, index);
  host.set(ROSTER_FACT_CORES_PER_SLOT, 1);

  const bool in_task = host.variable("JOB_NAME").text() == "petask";
  read_grant(host, in_task);
  if (host.is_glance()) return done();
  if (in_task) host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_LAUNCHED);
  const bool many_hosts = host.variable("NHOSTS").number() > 1;
  // A task on the script's host gets the job's counts, and its spool folder lies in the job's.
  const std::string above = cat(spool.text().substr(0, spool.text().rfind('/')), "/pe_hostfile");
  const Setting list = !file && in_task && many_hosts ? Setting(file.name(), above.c_str()) : file;
  const auto why = list ? add_parallel_job(host, list, id) : "PE_HOSTFILE is not set";
  if (!why) return done();
  // NSLOTS is then the total of hosts that nothing names.
  if (!id || many_hosts || (!spool && !host.variable("NSLOTS"))) fail(*why);
  add_this_host(host);
  const bool is_whole_job =
      !in_task && host.variable("NHOSTS") && is_in_own_folder(file.text(), id.text());
  if ((file || host.variable("PE")) && !is_whole_job) host.warn(*why, "; using this host alone");
  return done();
}

Outcome start_shell(const Host& host) {
  List words{"qrsh", "-inherit", "-V"};
  if (Start(host).is(ROSTER_LAUNCH_DAEMON)) words.emplace_back("-nostdin");
  return remote_shell(host, words);
}

constexpr std::array readers{reader<read_allocation>(ROSTER_ROLE_ALLOCATION, "sge", 50),
                             reader<ask_for_end>(ROSTER_ROLE_INQUIRY, "sge", 0),
                             reader<start_shell>(ROSTER_ROLE_SHELL, "qrsh", 50)};

constexpr std::array parameters{
    parameter(ROSTER_PARAMETER_TEXT, "ras_sge_gpu_resources", "gpu,GPU,gpus,gpu_card", nullptr,
              "the site's names for the resource map of its GPUs, as in SGE_HGR_gpu")};

}  // namespace
}  // namespace roster::plugin::sge

ROSTER_WAKES_ON("PE_HOSTFILE SGE_JOB_SPOOL_DIR");
ROSTER_PLUGIN_PLACED_BY("PE_HOSTFILE NSLOTS NHOSTS", "sge", roster::plugin::sge::readers,
                        roster::plugin::sge::parameters)
