// What a Slurm job has beside its nodes and CPUs: GPUs, memory and time.
#pragma once

#include "job.hpp"

namespace roster::plugin::slurm {

void report_grant(const Host& host, bool in_step);

// These two come after the nodes have been added. `slots` are empty for a heterogeneous job.
void report_nodes_memory(const Host& host, const Job& job, bool in_step);
void report_gpus_elsewhere(const Host& host, const HostList& names, const Counts& slots,
                           bool in_step);

// It has shards of its GPUs, and no step can ask for whole ones.
bool shares_gpus(const Host& host);
// As the job, or one that submitted it, asked.
Count gpus_per_task(const Host& host);

// Where the whole job is wanted inside a step.
void report_jobs_gpus_in_step(const Host& host);

void report_task_cores(const Host& host, const Setting& per_task, Count on_first_node);

// SQUEUE_PARTITION, for one, hides the job even from `squeue -j`.
List without_users_settings(List question);
// Asks squeue for the end time, and scontrol for each node's GPUs.
Outcome ask_controller(const Host& host);

}  // namespace roster::plugin::slurm
