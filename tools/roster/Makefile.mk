bin_PROGRAMS = %D%/roster
tools_roster_roster_SOURCES = \
  %D%/api.hpp %D%/arguments.cpp \
  %D%/env.cpp %D%/help.hpp %D%/hostlist.cpp %D%/job.cpp \
  %D%/main.cpp %D%/map.cpp %D%/options.cpp %D%/options.hpp %D%/request.hpp \
  %D%/run.cpp %D%/session.cpp %D%/session.hpp \
  %D%/check/caller.cpp %D%/check/check.cpp %D%/check/inspection.cpp %D%/check/listener.cpp \
  %D%/check/meeting.hpp %D%/check/probe.cpp %D%/check/probe.hpp %D%/check/probe_launch.cpp \
  %D%/check/probe_launch.hpp %D%/check/table.cpp %D%/check/table.hpp %D%/check/verdict.cpp \
  %D%/check/verdict.hpp \
  %D%/each/claims.cpp %D%/each/claims.hpp \
  %D%/each/commands.cpp %D%/each/commands.hpp %D%/each/each.cpp %D%/each/files.cpp \
  %D%/each/files.hpp %D%/each/log.cpp %D%/each/log.hpp %D%/each/progress.cpp %D%/each/progress.hpp \
  %D%/each/output_directory.cpp %D%/each/output_directory.hpp \
  %D%/each/queue.cpp %D%/each/queue.hpp %D%/each/run_directory.cpp %D%/each/run_directory.hpp \
  %D%/each/worker.cpp %D%/each/worker.hpp \
  %D%/process/await_name.cpp %D%/process/channel.hpp \
  %D%/process/descendants.cpp %D%/process/descendants.hpp \
  %D%/process/launcher.cpp %D%/process/outcome.cpp %D%/process/outcome.hpp %D%/process/process.hpp \
  %D%/process/reports.cpp %D%/process/reports.hpp %D%/process/shell_launcher.cpp \
  %D%/process/signal_sender.cpp %D%/process/signal_sender.hpp %D%/process/spawn.cpp \
  %D%/process/spool.cpp %D%/process/system.cpp %D%/process/system.hpp %D%/process/task.cpp \
  %D%/process/task_streams.cpp %D%/process/task_streams.hpp
# The library is linked in, so that the command starts sooner.
tools_roster_roster_LDADD = libcommon/libcapi.la
