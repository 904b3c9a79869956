plugin_LTLIBRARIES += plugins/roster_sagemaker.la
plugins_roster_sagemaker_la_SOURCES = %D%/sagemaker.cpp
plugins_roster_sagemaker_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_sagemaker_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_sagemaker_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
