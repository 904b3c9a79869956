plugin_LTLIBRARIES += plugins/roster_pbs.la
plugins_roster_pbs_la_SOURCES = %D%/node_file.cpp %D%/node_file.hpp %D%/pbs.cpp \
  %D%/openpbs_reply.cpp %D%/torque_reply.cpp %D%/qstat.cpp %D%/qstat.hpp
plugins_roster_pbs_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_pbs_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_pbs_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
