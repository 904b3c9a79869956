// The examples that end each --help.
#pragma once

namespace roster::command::help {

inline constexpr const char* roster = R"(Examples:
  roster                                  a summary of this job
  roster run --per gpu -- python train.py start tasks, with RANK, MASTER_ADDR and the rest
  roster each commands.txt                run a file of commands across the job
  roster hosts --format openmpi           a host file for mpirun
  roster capture > job.yaml               save this job for --replay or a bug report

'roster COMMAND --help' describes a command. The exit status is 0 on success, 1 for bad input or
a job that cannot be read, and 2 for bad usage.)";

inline constexpr const char* show = R"(Examples:
  roster show
  roster show --json | jq .nodes)";

inline constexpr const char* get = R"(Examples:
  roster get main_address
  roster get node_rank
  roster get restart_count --default 0)";

inline constexpr const char* hosts = R"(Examples:
  roster hosts --format hydra > hosts.txt
  roster hosts --format deepspeed --count gpus
  roster hosts --template '{name}:{count}' --separator ,)";

inline constexpr const char* cores = R"~(Examples:
  make -j"$(roster cores)"
  roster cores --all)~";

inline constexpr const char* memory = R"~(Examples:
  java -Xmx"$(($(roster memory --unit M) * 8 / 10))m" Main
  roster memory --all --unit G)~";

inline constexpr const char* gpus = R"~(Examples:
  ./train --gpus "$(roster gpus)"
  roster get gpu_ids)~";

inline constexpr const char* info = R"(Examples:
  roster info
  roster --mca ras ^slurm info --json)";

inline constexpr const char* capture = R"(Examples:
  roster capture > job.yaml
  roster --replay job.yaml hosts
  ssh n2 roster --replay job.yaml --here exec -- torchrun train.py)";

inline constexpr const char* hostlist = R"(Operations:
  expand|fold|count [EXPR...]   with no EXPR, or -, read standard input
  nth I EXPR                    the host at index I, from 0
  find NAME EXPR                the first index of NAME
  union|intersect|minus EXPR... folded; the first list keeps its order and repeats
Examples:
  roster hostlist expand 'n[01-04],login'
  roster hostlist minus 'n[1-9]' n5)";

inline constexpr const char* map =
    R"(A lone ':' starts the options of another program (a context).
Only the last may leave out -n, and so take every free slot.
Examples:
  roster map --hostfile hosts
  roster map -n 4 --map-by node ocean : -n 8 --host a:4,b:4 air
  roster map --bind-to core --format rankfile)";

inline constexpr const char* encode = R"(Contexts are as for 'roster map'.
Examples:
  roster encode --hostfile hosts > job.map
  roster map --format json | roster encode --from - > job.map)";

inline constexpr const char* decode = R"(Examples:
  roster decode job.map --format json
  roster decode job.map --on n042)";

inline constexpr const char* bind = R"(Examples:
  roster bind
  roster bind --topology node.xml --tasks 8 --cores-per-task 7
  roster run --per gpu --bind -- ./solver)";

inline constexpr const char* env = R"~(Examples:
  eval "$(roster env)"
  roster env --json)~";

inline constexpr const char* exec = R"(Examples:
  srun roster exec -- python train.py
  mpirun --bind-to none roster exec --bind -- ./solver)";

inline constexpr const char* run =
    R"(Without --, a lone ':' starts another program of the same launch. The parameter run_launcher
chooses the launcher, and run_flags adds flags to it.
Examples:
  roster run --per node -- torchrun train.py
  roster run --per gpu --label --signal USR1@300 -- python train.py
  roster run -c 4 --bind --pin-threads -- ./hybrid
  roster run -n 4 ./ocean : -n 8 ./air)";

inline constexpr const char* each =
    R"(Each line runs once, with bash -c. Run again, it skips the lines that have succeeded.
Examples:
  roster each commands.txt
  roster each commands.txt --per gpu --output logs
  roster each --status commands.txt
  seq -f 'roster run -- ./simulate %g' 100 | roster each - --log sweep.log --parts 4)";

inline constexpr const char* check =
    R"(Starts a probe on each node, and ends within check_timeout seconds (20). COMMAND is looked for, not run.
Examples:
  roster check
  roster check -- python train.py && roster run -- python train.py
  roster check --json --mca check_timeout 60)";

inline constexpr const char* shell = R"(Examples:
  roster shell n2 'df /tmp')";

}  // namespace roster::command::help
