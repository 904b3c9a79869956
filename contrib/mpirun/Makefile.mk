EXTRA_DIST += %D%/component.map

# $ORIGIN serves a moved installation. The absolute path that libtool adds serves a component
# that was copied or linked into another folder.
HOSTED_RPATH = -Wl,-rpath,'$$ORIGIN/../..'
COMPONENT_EXPORTS = $(srcdir)/%D%/component.map
COMPONENT_LINK_FLAGS = $(MODULE_LDFLAGS) -Wl,--version-script=$(COMPONENT_EXPORTS) $(HOSTED_RPATH)
COMPONENT_LIBS = %D%/libmpirun.la libcommon/libroster.la $(HWLOC_LIBS)
COMPONENT_NEEDS = %D%/libmpirun.la libcommon/libroster.la $(COMPONENT_EXPORTS)

EXTRA_LTLIBRARIES = %D%/libmpirun.la
CLEANFILES += %D%/libmpirun.la
contrib_mpirun_libmpirun_la_SOURCES = %D%/api.cpp %D%/api.hpp %D%/mapper.cpp %D%/mpirun.h \
  %D%/reader.cpp
contrib_mpirun_libmpirun_la_CPPFLAGS = -I$(srcdir)/libcommon/include
