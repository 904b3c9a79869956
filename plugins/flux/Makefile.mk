plugin_LTLIBRARIES += plugins/roster_flux.la
plugins_roster_flux_la_SOURCES = %D%/documents.cpp %D%/documents.hpp %D%/flux.cpp %D%/run.cpp %D%/run.hpp
plugins_roster_flux_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_flux_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_flux_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
