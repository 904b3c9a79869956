bin_PROGRAMS = %D%/roster
tools_roster_roster_SOURCES = \
  %D%/arguments.cpp %D%/capture.cpp %D%/cores.cpp %D%/env.cpp %D%/get.cpp %D%/help.hpp \
  %D%/hostlist.cpp %D%/hosts.cpp %D%/info.cpp %D%/main.cpp %D%/map.cpp %D%/model.cpp %D%/model.hpp \
  %D%/request.hpp %D%/session.cpp %D%/show.cpp
tools_roster_roster_LDADD = libcommon/libcore.la
