plugin_LTLIBRARIES += plugins/roster_local.la
plugins_roster_local_la_SOURCES = %D%/local.cpp
plugins_roster_local_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_local_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_local_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
