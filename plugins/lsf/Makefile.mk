plugin_LTLIBRARIES += plugins/roster_lsf.la
plugins_roster_lsf_la_SOURCES = %D%/grant.cpp %D%/grant.hpp %D%/lsf.cpp
plugins_roster_lsf_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_lsf_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_lsf_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
