plugin_LTLIBRARIES += plugins/roster_launchers.la
plugins_roster_launchers_la_SOURCES = %D%/launchers.cpp %D%/mpi.cpp %D%/mpi.hpp
plugins_roster_launchers_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_launchers_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_launchers_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
