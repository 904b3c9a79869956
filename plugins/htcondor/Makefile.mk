plugin_LTLIBRARIES += plugins/roster_htcondor.la
plugins_roster_htcondor_la_SOURCES = %D%/htcondor.cpp
plugins_roster_htcondor_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_htcondor_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_htcondor_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
