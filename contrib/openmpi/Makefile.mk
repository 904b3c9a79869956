if HAVE_OPENMPI
openmpidir = $(plugindir)/openmpi
openmpi_LTLIBRARIES = %D%/mca_ras_roster.la %D%/mca_rmaps_roster.la
ORTE_CPPFLAGS = -I$(srcdir)/libcommon/include $(OPENMPI_CFLAGS) $(HWLOC_CFLAGS)

contrib_openmpi_mca_ras_roster_la_SOURCES = %D%/ras.cpp %D%/orte.hpp
contrib_openmpi_mca_ras_roster_la_CPPFLAGS = $(ORTE_CPPFLAGS)
contrib_openmpi_mca_ras_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_openmpi_mca_ras_roster_la_LIBADD = $(COMPONENT_LIBS) $(OPENMPI_LIBS)
contrib_openmpi_mca_ras_roster_la_DEPENDENCIES = $(COMPONENT_NEEDS)

contrib_openmpi_mca_rmaps_roster_la_SOURCES = %D%/rmaps.cpp %D%/binding.cpp %D%/binding.hpp \
  %D%/orte.hpp
contrib_openmpi_mca_rmaps_roster_la_CPPFLAGS = $(ORTE_CPPFLAGS)
contrib_openmpi_mca_rmaps_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_openmpi_mca_rmaps_roster_la_LIBADD = $(COMPONENT_LIBS) $(OPENMPI_LIBS)
contrib_openmpi_mca_rmaps_roster_la_DEPENDENCIES = $(COMPONENT_NEEDS)
endif
