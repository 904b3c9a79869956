plugin_LTLIBRARIES += plugins/roster_pjm.la
plugins_roster_pjm_la_SOURCES = %D%/pjm.cpp
plugins_roster_pjm_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_pjm_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_pjm_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
