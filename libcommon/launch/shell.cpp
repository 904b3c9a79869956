#include "launch/shell.hpp"

#include "hostlist/name.hpp"
#include "job/network.hpp"
#include "job/visible.hpp"
#include "launch/gpu_choice.hpp"
#include "launch/passing.hpp"
#include "launch/starters.hpp"
#include "launch/variables.hpp"
#include "text/coding.hpp"

namespace roster {
namespace {

std::uint32_t find_node(Job& job, const std::string& host) {
  check_name(host);
  const NodeTable& nodes = job.named_nodes();
  const NameTemplate reachable(job);
  if (const Position node = HostMatcher().find(nodes.names(), host)) return *node;
  if (const Position here = job.allocation().here();
      here && same_host(host, job.setup().hostname()))
    return *here;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (reachable(nodes.name(node)) == host) return node;
  }
  fail(excerpt(host), " is no node of this ", job.allocation().is_cut() ? "part" : "job",
       "; `roster hosts` lists them");
}

// No remote shell passes variables on, so the record is part of the command.
List with_job(Job& job, const std::string& self, std::uint32_t node, const std::string& code,
              bool by_ssh) {
  LaunchSection launch{.launcher = "roster", .shell_node = job.allocation().in_reading(node)};
  note_chosen_gpus(job, launch);
  launch.uses_login_shell = by_ssh;
  Changes changes = start_changes(job, nullptr);
  if (record_job(job, {}, changes).nodes.size() > most_recorded_node_bytes)
    fail("the job's list of nodes is too long for a remote shell; use `roster run --host` instead");
  changes.record.launch = std::move(launch);

  List words{"env", cat(record_variable, '=', write_record(changes.record))};
  for (const auto& [key, given] : job.parameters().assignments()) {
    if (chooses_plugins(key)) words.push_back(cat(parameter_prefix, key, '=', given.value));
  }
  const List command = encode_programs({{"/bin/sh", "-c", code}}, std::nullopt);
  words.insert(words.end(), {self, "task"});
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::string as_code(const List& words) { return "exec " + as_shell_code({.words = words}, false); }

}  // namespace

CommandLine shell_line(Job& job, const Text& self, const std::string& host,
                       const std::string& code) {
  const std::uint32_t node = find_node(job, host);
  const bool has_no_shell = job.has_trait(ROSTER_TRAIT_EVERY_NODE);
  if (has_no_shell && node != job.allocation().here()) {
    fail(job.scheduler().name,
         " cannot start a command on another node, but every node runs the "
         "script; choose one there by `roster get node_rank`");
  }
  // A launcher that `run` started passes the job on by itself. An MPI's needs no streams either.
  const auto& launch = job.record().launch;
  const bool starts_daemon = launch && launch->launcher != "roster";
  const auto written = schedulers_shell(job, node, starts_daemon ? ROSTER_LAUNCH_DAEMON : 0);

  CommandLine line;
  std::string remote = self && !launch ? as_code(with_job(job, *self, node, code, !written)) : code;
  if (self && written && starts_daemon) {
    line.words = {*self, "shield"};
    // dash would unblock the signals.
    remote = as_code({*self, "shield", "bash", "--norc", "-c", remote});
  }
  // PBS gives the command what `qsub -V` took, which would pass for the user's own values.
  if (self && written && !written->has(ROSTER_TRAIT_COPIES_ENVIRONMENT))
    remote = cat("unset ", join(names_of_a_task(), " "), "; ", remote);
  if (self && written && written->has(ROSTER_TRAIT_NO_STREAMS) && !starts_daemon) {
    const std::string spool = cat(shared_directory(job), "/.roster-", new_token());
    // The command waits in the spool, since such shells also cut long words.
    line.words = {*self, "spool", spool, remote};
    remote = as_code({*self, "relay", spool});
  }
  if (written) {
    // A shell that copies the environment would give the other host this one's GPUs.
    Changes changes(job.environment(), {});
    for (const char* name : self ? visibility_variables() : std::span<const char* const>())
      changes.unset(name);
    if (written->has(ROSTER_TRAIT_COPIES_ENVIRONMENT) && node != job.allocation().here()) {
      for (const auto& [name, value] : variables_of_this_host(job)) changes.unset(name);
    }
    line.variables = changes.variables();
    fill_in(line, *written, {remote});
  } else if (has_no_shell || job.has_trait(ROSTER_TRAIT_NO_SCHEDULER)) {
    line.words = {"/bin/sh", "-c", remote};
  } else {
    line.words = {"ssh", host, remote};
  }
  check_sizes(line);
  return line;
}

}  // namespace roster
