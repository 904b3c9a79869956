// All that a roster command leaves for its children. It travels in one environment variable, and
// docs/architecture.md describes its sections. Captures store it, so see text/fields.hpp before you
// change a struct here.
#pragma once

#include <map>
#include <tuple>

#include "text/idset.hpp"
#include "text/values.hpp"

namespace roster {

inline constexpr const char* record_variable = "ROSTER_JOB";
// These two show the part to the user, but only the record is believed.
inline constexpr const char* part_variable = "ROSTER_PART";
inline constexpr const char* part_parameter_variable = "ROSTER_MCA_part";

// Who a process is. A member is empty where its environment does not tell.
struct Identity {
  std::string job;     // the scheduler and its id
  std::string source;  // what lists the nodes: that job, or a host file
  std::string step;    // the scheduler's launch within the job
  std::string host;
  std::string task;  // the launcher, its launch and the rank
  auto fields() { return std::tie(job, source, step, host, task); }
};

// The members of an Identity that a section is tied to.
enum Tie : std::uint8_t { to_job = 1, to_source = 2, to_step = 4, to_host = 8, to_task = 16 };

// Stands for any value, in a section that was migrated from a release which named no writer.
inline constexpr const char* anyone = "*";

// The one rule: a section holds unless the reader knows that it differs from the writer in
// something that the section is tied to. So all of it holds in a clean environment.
bool holds_for(const Identity& writer, unsigned ties, const Identity& reader);

// An environment variable that roster set. Once its value has changed, it is the user's.
struct Export {
  std::string name;
  std::int64_t checksum = 0;
  bool outlasts_exec = false;  // a launch or a binding set it, so `env` and `exec` leave it
  auto fields() { return std::tie(name, checksum, outlasts_exec); }
};

// What a reader said of one fact.
struct Reported {
  Count number;
  Text text;
  std::string source;
  Text error;
  Warnings warnings;
  bool askable = false;
  auto fields() { return std::tie(number, text, source, error, warnings, askable); }
};
using ReportedFacts = std::map<std::int64_t, Reported>;  // by the numbers that annotate() takes

// The whole job, as the process that wrote this read it.
struct JobSection {
  static constexpr unsigned ties = to_job | to_source;
  Identity writer;
  std::string plugin;
  std::string scheduler;
  ReportedFacts facts;
  Warnings warnings;
  std::string hostname;  // of the process that read the job, and that host's node
  Count node;
  // The counts of each node, and then the packed map. A file holds them where they are too large.
  std::string nodes;
  Text nodes_file;
  auto fields() {
    return std::tie(writer, plugin, scheduler, facts, warnings, hostname, node, nodes, nodes_file);
  }
};

struct PartSection {
  static constexpr unsigned ties = to_job | to_source;
  Identity writer;
  std::string parts;  // as the parameter takes them
  auto fields() { return std::tie(writer, parts); }
};

// Which node this host is, so that nothing has to search the names.
struct NodeSection {
  static constexpr unsigned ties = to_job | to_source | to_host;
  Identity writer;
  std::int64_t node = 0;
  auto fields() { return std::tie(writer, node); }
};

// For each signal that a launcher would act on or drop, the signals to send in its place.
using SignalRoutes = std::map<int, std::vector<int>>;

// What `roster run` and the process above each task must both know.
struct TaskOptions {
  std::int64_t size = 0;  // of the tasks that this launcher starts
  std::string directory;
  std::int64_t grace = 0;  // seconds
  bool label = false;
  Text output;
  bool appends = false;
  int warning_signal = 0;
  std::int64_t warning_time = 0;     // in Unix seconds
  bool has_nothing_to_save = false;  // so it does not matter if a signal comes twice
  bool may_hide_mpi = false;         // the command showed no sign of it, and the user did not say
  bool is_in_line = false;           // of `each`, which must not take unfinished work for done
  // Also of one that ends a program before its supervisor has it.
  bool must_know_of_signals = false;

  Text event_token;  // nothing where no one reads the tasks' events
  SignalRoutes signal_routes;
  // How the launcher behaves. plugin.h describes the traits that the last five stand for.
  bool signals_by_command = false;
  bool shares_streams = false;  // the tasks write directly into the pipe that it was given
  bool keeps_highest_status = false;
  bool needs_all_hosts = false;
  bool needs_abort_message = false;
  bool fails_after_oom = false;
  std::int64_t input_window = 0;  // the bytes of input that it may hold; 0 for any number

  auto fields() {
    return std::tie(size, directory, grace, label, output, warning_signal, warning_time,
                    has_nothing_to_save, must_know_of_signals, event_token, signal_routes,
                    signals_by_command, shares_streams, keeps_highest_status, needs_all_hosts,
                    needs_abort_message, input_window, is_in_line, may_hide_mpi, fails_after_oom,
                    appends);
  }
};

// What `run` or `shell` decided. The process that the launcher starts takes it out.
struct LaunchSection {
  std::string launcher;
  Count shell_node;  // only for `shell`
  std::int64_t traits = 0;
  std::string main_address;
  std::int64_t main_port = 0;

  bool one_task_a_slot = false;
  Count cores_per_task;
  bool bind = false;
  bool own_gpus = false;
  bool pin_threads = false;
  bool sets_threads = false;

  // The script's visible-devices variables, and which GPUs of a node's and then of a part's the
  // user chose there.
  TextMap gpu_variables;
  std::optional<Ids> gpu_positions;
  std::optional<Ids> gpu_positions_in_part;
  bool own_gpu_list_wins = false;  // the script's list may have been the scheduler's own

  TextMap variables;              // those that the launcher would lose or overwrite
  TextMap script_host_variables;  // those that hold only on the script's host
  TaskOptions tasks;
  bool hides_device = false;
  bool uses_login_shell = false;  // only for `shell`
  auto fields() {
    return std::tie(launcher, shell_node, traits, main_address, main_port, one_task_a_slot,
                    cores_per_task, bind, own_gpus, pin_threads, sets_threads, gpu_variables,
                    gpu_positions, gpu_positions_in_part, own_gpu_list_wins, variables,
                    script_host_variables, tasks, hides_device, uses_login_shell);
  }
};

// A task's row of the map. The command of `roster shell` has no rank.
struct TaskSection {
  static constexpr unsigned ties = to_job | to_host | to_task;
  Identity writer;
  std::string launcher;
  ReportedFacts facts;
  bool hides_device = false;  // it may start workers, which would all inherit one ROSTER_DEVICE
  auto fields() { return std::tie(writer, launcher, facts, hides_device); }
};

struct GpuSection {
  static constexpr unsigned ties = to_job | to_step | to_host;
  Identity writer;
  // The visible-devices variables as the scheduler or the user set them, as they list the job's
  // GPUs, and as roster left them once a part or a task had taken its share.
  TextMap found_variables;
  TextMap job_variables;
  TextMap variables;
  std::string variable;  // the innermost, and what it and the machine call the job's GPUs
  List job_entries;
  List job_ids;
  std::string parts;
  List part_entries;
  bool is_tasks_own = false;  // the writer hid the other tasks' GPUs
  auto fields() {
    return std::tie(writer, found_variables, job_variables, variables, variable, job_entries,
                    job_ids, parts, part_entries, is_tasks_own);
  }
};

struct CpuSection {
  static constexpr unsigned ties = to_job | to_step | to_host;
  Identity writer;
  std::optional<Ids> job_cpus;  // before a part took its share
  Ids cpus;                     // as roster left them
  bool is_bound = false;        // to the writer's own cores, and not just to its part's
  auto fields() { return std::tie(writer, job_cpus, cpus, is_bound); }
};

// The process is in a line of `roster each`.
struct LineSection {
  static constexpr unsigned ties = to_job | to_host;
  Identity writer;
  std::int64_t worker = 0;  // the id of the process that runs the line
  auto fields() { return std::tie(writer, worker); }
};

struct Record {
  std::optional<Identity> writer;  // the latest
  std::vector<Export> exports;
  std::optional<JobSection> job;
  std::optional<PartSection> part;
  std::optional<NodeSection> node;
  std::optional<LaunchSection> launch;
  std::optional<TaskSection> task;
  std::optional<GpuSection> gpus;
  std::optional<CpuSection> cpus;
  std::optional<LineSection> line;

  // Applies the one rule to every section.
  void drop_foreign_sections(const Identity& reader);
  auto fields() {
    return std::tie(writer, exports, job, part, node, launch, task, gpus, cpus, line);
  }
};

std::int64_t checksum_of(std::string_view bytes);

std::string write_record(const Record& record);
// Refuses text that is damaged, cut off, or of another format.
Record read_record(std::string_view text);

}  // namespace roster
