plugin_LTLIBRARIES += plugins/roster_awsbatch.la
plugins_roster_awsbatch_la_SOURCES = %D%/awsbatch.cpp
plugins_roster_awsbatch_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_awsbatch_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_awsbatch_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
