plugin_LTLIBRARIES += plugins/roster_azureml.la
plugins_roster_azureml_la_SOURCES = %D%/azureml.cpp
plugins_roster_azureml_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_azureml_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_azureml_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
