plugin_LTLIBRARIES += plugins/roster_sge.la
plugins_roster_sge_la_SOURCES = %D%/grant.cpp %D%/grant.hpp %D%/sge.cpp
plugins_roster_sge_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_sge_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_sge_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
