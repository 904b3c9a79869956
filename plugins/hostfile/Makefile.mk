plugin_LTLIBRARIES += plugins/roster_hostfile.la
plugins_roster_hostfile_la_SOURCES = %D%/hostfile.cpp
plugins_roster_hostfile_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_hostfile_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_hostfile_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
