plugin_LTLIBRARIES += plugins/roster_oar.la
plugins_roster_oar_la_SOURCES = %D%/oar.cpp %D%/oarstat.cpp %D%/oarstat.hpp
plugins_roster_oar_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_oar_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_oar_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
