plugin_LTLIBRARIES += plugins/roster_moab.la
plugins_roster_moab_la_SOURCES = %D%/moab.cpp
plugins_roster_moab_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_moab_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_moab_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
