plugin_LTLIBRARIES += plugins/roster_skypilot.la
plugins_roster_skypilot_la_SOURCES = %D%/skypilot.cpp
plugins_roster_skypilot_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_skypilot_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_skypilot_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
