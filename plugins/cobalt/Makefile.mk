plugin_LTLIBRARIES += plugins/roster_cobalt.la
plugins_roster_cobalt_la_SOURCES = %D%/cobalt.cpp
plugins_roster_cobalt_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_cobalt_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_cobalt_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
