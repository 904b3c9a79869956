EXTRA_DIST += %D%/component.map

if HAVE_OPENMPI
openmpidir = $(plugindir)/openmpi
openmpi_LTLIBRARIES = %D%/mca_ras_roster.la %D%/mca_rmaps_roster.la

# $ORIGIN serves a moved installation. The absolute path that libtool adds serves a component
# that was copied or linked into another folder.
COMPONENT_LINK_FLAGS = $(MODULE_LDFLAGS) -Wl,--version-script=$(srcdir)/%D%/component.map \
  -Wl,-rpath,'$$ORIGIN/../..'
COMPONENT_CPPFLAGS = -I$(srcdir)/libcommon/include $(OPENMPI_CFLAGS) $(HWLOC_CFLAGS)
COMPONENT_ADAPTER = %D%/adapter.cpp %D%/adapter.hpp %D%/orte.hpp

contrib_openmpi_mca_ras_roster_la_SOURCES = %D%/ras.cpp $(COMPONENT_ADAPTER)
contrib_openmpi_mca_ras_roster_la_CPPFLAGS = $(COMPONENT_CPPFLAGS)
contrib_openmpi_mca_ras_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_openmpi_mca_ras_roster_la_LIBADD = libcommon/libroster.la $(OPENMPI_LIBS)
EXTRA_contrib_openmpi_mca_ras_roster_la_DEPENDENCIES = %D%/component.map

contrib_openmpi_mca_rmaps_roster_la_SOURCES = %D%/rmaps.cpp %D%/binding.cpp %D%/binding.hpp \
  %D%/pool.cpp %D%/pool.hpp $(COMPONENT_ADAPTER)
contrib_openmpi_mca_rmaps_roster_la_CPPFLAGS = $(COMPONENT_CPPFLAGS)
contrib_openmpi_mca_rmaps_roster_la_LDFLAGS = $(COMPONENT_LINK_FLAGS)
contrib_openmpi_mca_rmaps_roster_la_LIBADD = libcommon/libroster.la $(OPENMPI_LIBS) $(HWLOC_LIBS)
EXTRA_contrib_openmpi_mca_rmaps_roster_la_DEPENDENCIES = %D%/component.map
endif
