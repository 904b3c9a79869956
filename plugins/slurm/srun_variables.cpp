#include "srun_variables.hpp"

#include <algorithm>
#include <array>

#include "srun_mpi.hpp"

namespace roster::plugin::slurm {
namespace {

// The lists cover the variables in srun's option table of 22.05 and 24.11. Some of them beat its
// flags.
constexpr std::array layout{"SLURM_NTASKS",
                            "SLURM_NPROCS",
                            "SLURM_NTASKS_PER_NODE",
                            "SLURM_NTASKS_PER_CORE",
                            "SLURM_NTASKS_PER_SOCKET",
                            "SLURM_NTASKS_PER_GPU",
                            "SLURM_NTASKS_PER_TRES",
                            "SLURM_DISTRIBUTION",
                            "SLURM_DIST_PLANESIZE",
                            "SLURM_HOSTFILE",
                            "SLURM_ARBITRARY_NODELIST",
                            "SLURM_GPUS",
                            "SLURM_GPUS_PER_NODE",
                            "SLURM_GPUS_PER_SOCKET",
                            "SLURM_GRES",
                            "SLURM_STEP_GRES",
                            "SLURM_GRES_FLAGS",
                            "SLURM_EXACT",
                            "SLURM_EXCLUSIVE",
                            "SLURM_OVERCOMMIT",
                            "SLURM_NCORES_PER_SOCKET",
                            "SLURM_NSOCKETS_PER_NODE",
                            "SLURM_CONSTRAINT",
                            "SLURM_CLUSTER_CONSTRAINT",
                            "SLURM_SPREAD_JOB",
                            "SLURM_USE_MIN_NODES",
                            "SLURM_CORE_SPEC",
                            "SLURM_THREAD_SPEC",
                            "SLURM_DEPENDENCY",
                            "SLURM_EXTERNAL_LAUNCHER",
                            "SLURM_TRES_PER_TASK"};
constexpr std::array streams{"SLURM_LABELIO",    "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE",
                             "SLURM_STDOUTMODE", "SLURM_STDERRMODE",   "SRUN_INPUT",
                             "SRUN_OUTPUT",      "SRUN_ERROR",         "SLURM_OPEN_MODE"};
constexpr std::array command{"SLURM_BCAST",       "SLURM_BCAST_EXCLUDE", "SLURM_COMPRESS",
                             "SLURM_SEND_LIBS",   "SLURM_SRUN_MULTI",    "SLURM_REMOTE_CWD",
                             "SLURM_WORKING_DIR", "SLURM_TEST_EXEC",     "SLURM_EXPORT_ENV",
                             "SRUN_EXPORT_ENV"};
constexpr std::array ending{"SLURM_WAIT",       "SLURM_KILL_BAD_EXIT",  "SLURM_NO_KILL",
                            "SLURM_TIMELIMIT",  "SLURM_SIGNAL",         "SLURM_IMMEDIATE",
                            "SLURM_EXIT_ERROR", "SLURM_EXIT_IMMEDIATE", "SLURM_DISABLE_STATUS"};
// A user may set these, but so does srun for its tasks.
constexpr std::array of_earlier_step{"SLURM_CPU_FREQ_REQ", "SLURM_RESV_PORTS", "SRUN_DEBUG",
                                     "SLURMD_DEBUG"};
constexpr std::array task_cpus{"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_GPU"};
constexpr std::array task_gpus{"SLURM_GPUS_PER_TASK", "SLURM_TRES_BIND", "SLURM_GPU_BIND",
                               "SLURM_CPUS_PER_GPU"};
constexpr std::array memory{"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU"};

void unset(const Start& start, const auto& names, const std::string& suffix) {
  for (const char* name : names) start.unset(name + suffix);
}

}  // namespace

void forget_launch_flags(const Host& host, const Start& start, const std::string& suffix) {
  const auto is_set = [&](const std::string& name) {
    return host.variable(name + suffix).exists();
  };
  unset(start, layout, suffix);
  unset(start, streams, suffix);
  unset(start, command, suffix);
  unset(start, ending, suffix);
  if (is_set("SLURM_STEP_NODELIST")) unset(start, of_earlier_step, suffix);
  if (!has_users_mpi_type(host)) start.unset("SLURM_MPI_TYPE" + suffix);
  // Only a step sets the parts of a binding beside the whole.
  for (const std::string kind : {"SLURM_CPU_BIND", "SLURM_MEM_BIND"}) {
    if (!is_set(kind + "_LIST") && !is_set(kind + "_TYPE")) continue;
    for (const char* part : {"", "_LIST", "_TYPE", "_VERBOSE", "_PREFER", "_SORT"})
      start.unset(cat(kind, part, suffix));
  }
  // srun refuses two of them, which a job has if another job submitted it.
  if (std::ranges::count_if(memory, is_set) > 1) unset(start, memory, suffix);
}

void forget_task_cpus(const Start& start, const std::string& suffix) {
  unset(start, task_cpus, suffix);
}
void forget_task_gpus(const Start& start, const std::string& suffix) {
  unset(start, task_gpus, suffix);
}

}  // namespace roster::plugin::slurm
