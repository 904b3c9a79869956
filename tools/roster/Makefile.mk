bin_PROGRAMS = %D%/roster
tools_roster_roster_SOURCES = \
  %D%/api.hpp %D%/arguments.cpp %D%/env.cpp %D%/help.hpp %D%/hostlist.cpp %D%/job.cpp %D%/main.cpp \
  %D%/map.cpp %D%/process.cpp %D%/process.hpp %D%/request.hpp %D%/run.cpp %D%/session.cpp \
  %D%/session.hpp
# It sees only the public headers, and has the library linked in so that it starts sooner.
tools_roster_roster_CPPFLAGS = -I$(srcdir)/libcommon/include
tools_roster_roster_LDADD = libcommon/libcapi.la
