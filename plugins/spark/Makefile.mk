plugin_LTLIBRARIES += plugins/roster_spark.la
plugins_roster_spark_la_SOURCES = %D%/spark.cpp
plugins_roster_spark_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_spark_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_spark_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
