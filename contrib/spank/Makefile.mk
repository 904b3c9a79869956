if HAVE_SPANK
spankdir = $(plugindir)/spank
spank_LTLIBRARIES = %D%/roster.la
contrib_spank_roster_la_SOURCES = %D%/spank.c
contrib_spank_roster_la_CPPFLAGS = -I$(srcdir)/libcommon/include
# Slurm's functions come from the program that loads it.
contrib_spank_roster_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared $(HOSTED_RPATH)
contrib_spank_roster_la_LIBADD = libcommon/libroster.la
endif
