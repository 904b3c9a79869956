plugin_LTLIBRARIES += plugins/roster_googlebatch.la
plugins_roster_googlebatch_la_SOURCES = %D%/googlebatch.cpp
plugins_roster_googlebatch_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_googlebatch_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_googlebatch_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
