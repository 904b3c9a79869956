plugin_LTLIBRARIES += plugins/roster_kubernetes.la
plugins_roster_kubernetes_la_SOURCES = %D%/kubernetes.cpp %D%/pod.cpp %D%/pod.hpp %D%/kubeflow.cpp %D%/volcano.cpp
plugins_roster_kubernetes_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_kubernetes_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_kubernetes_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
