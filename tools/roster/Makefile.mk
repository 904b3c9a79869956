bin_PROGRAMS = %D%/roster
tools_roster_roster_SOURCES = %D%/main.cpp \
  %D%/commands/api.hpp %D%/commands/arguments.cpp %D%/commands/env.cpp %D%/commands/help.hpp \
  %D%/commands/hostlist.cpp %D%/commands/job.cpp %D%/commands/map.cpp %D%/commands/options.cpp \
  %D%/commands/options.hpp %D%/commands/request.hpp %D%/commands/session.cpp \
  %D%/commands/session.hpp \
  %D%/supervise/abort_relay.cpp %D%/supervise/abort_relay.hpp \
  %D%/supervise/console.cpp %D%/supervise/console.hpp %D%/supervise/event.cpp \
  %D%/supervise/event.hpp %D%/supervise/event_sender.cpp %D%/supervise/event_sender.hpp \
  %D%/supervise/keeper.cpp %D%/supervise/keeper.hpp %D%/supervise/launch.cpp \
  %D%/supervise/launch.hpp %D%/supervise/observer.hpp %D%/supervise/run.cpp %D%/supervise/run.hpp \
  %D%/supervise/shutdown.cpp %D%/supervise/shutdown.hpp %D%/supervise/signal_code.cpp \
  %D%/supervise/signal_code.hpp %D%/supervise/signal_route.cpp %D%/supervise/signal_route.hpp \
  %D%/supervise/supervisor.cpp %D%/supervise/supervisor.hpp %D%/supervise/task.cpp \
  %D%/supervise/task.hpp %D%/supervise/task_output.cpp %D%/supervise/task_output.hpp \
  %D%/supervise/task_runner.cpp %D%/supervise/task_runner.hpp %D%/supervise/timeouts.hpp \
  %D%/supervise/witness.cpp %D%/supervise/witness.hpp \
  %D%/remote/channel.hpp %D%/remote/remote.hpp %D%/remote/shell_launcher.cpp %D%/remote/spawn.cpp \
  %D%/remote/spool.cpp \
  %D%/each/claims.cpp %D%/each/claims.hpp %D%/each/commands.cpp %D%/each/commands.hpp \
  %D%/each/each.cpp %D%/each/files.cpp %D%/each/files.hpp %D%/each/log.cpp %D%/each/log.hpp \
  %D%/each/output_directory.cpp %D%/each/output_directory.hpp %D%/each/progress.cpp \
  %D%/each/progress.hpp %D%/each/queue.cpp %D%/each/queue.hpp %D%/each/recorder.cpp \
  %D%/each/recorder.hpp %D%/each/run_directory.cpp %D%/each/run_directory.hpp %D%/each/worker.cpp \
  %D%/each/worker.hpp \
  %D%/check/caller.cpp %D%/check/check.cpp %D%/check/inspection.cpp %D%/check/listener.cpp \
  %D%/check/meeting.hpp %D%/check/probe.cpp %D%/check/probe.hpp %D%/check/probe_launch.cpp \
  %D%/check/probe_launch.hpp %D%/check/table.cpp %D%/check/table.hpp %D%/check/verdict.cpp \
  %D%/check/verdict.hpp
# The library is linked in, so that the command starts sooner.
tools_roster_roster_LDADD = libcommon/libos.la libcommon/libcapi.la
