if HAVE_PRRTE
prrtedir = $(plugindir)/prrte
prrte_LTLIBRARIES = %D%/prte_mca_ras_roster.la %D%/prte_mca_rmaps_roster.la
PRRTE_CPPFLAGS = -I$(srcdir)/%D% $(PRRTE_CFLAGS) $(HWLOC_CFLAGS)
PRRTE_RUNTIME = %D%/prte_config.h %D%/runtime.c %D%/runtime.h
# A source that is never built makes Automake link with the C++ compiler.
nodist_EXTRA_contrib_prrte_prte_mca_ras_roster_la_SOURCES = link.cpp
nodist_EXTRA_contrib_prrte_prte_mca_rmaps_roster_la_SOURCES = link.cpp

contrib_prrte_prte_mca_ras_roster_la_SOURCES = %D%/ras.c $(PRRTE_RUNTIME)
contrib_prrte_prte_mca_ras_roster_la_CPPFLAGS = $(PRRTE_CPPFLAGS)
contrib_prrte_prte_mca_ras_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_prrte_prte_mca_ras_roster_la_LIBADD = $(COMPONENT_LIBS) $(PRRTE_LIBS)
contrib_prrte_prte_mca_ras_roster_la_DEPENDENCIES = $(COMPONENT_NEEDS)

contrib_prrte_prte_mca_rmaps_roster_la_SOURCES = %D%/rmaps.c %D%/ranks.c %D%/ranks.h $(PRRTE_RUNTIME)
contrib_prrte_prte_mca_rmaps_roster_la_CPPFLAGS = $(PRRTE_CPPFLAGS)
contrib_prrte_prte_mca_rmaps_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_prrte_prte_mca_rmaps_roster_la_LIBADD = $(COMPONENT_LIBS) $(PRRTE_LIBS)
contrib_prrte_prte_mca_rmaps_roster_la_DEPENDENCIES = $(COMPONENT_NEEDS)
endif
