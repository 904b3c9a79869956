plugin_LTLIBRARIES += plugins/roster_vertex.la
plugins_roster_vertex_la_SOURCES = %D%/vertex.cpp
plugins_roster_vertex_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_vertex_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_vertex_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
