ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/libcommon -I$(srcdir)/libcommon/include -I$(srcdir)/plugins \
  -I$(srcdir)/tools/roster $(HWLOC_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS)
AM_CFLAGS = $(WARNING_FLAGS) $(SANITIZER_FLAGS)
AM_CXXFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fvisibility-inlines-hidden \
  -ffunction-sections -fdata-sections
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed
MODULE_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared $(NO_UNDEFINED)

# Only a version script keeps the standard library's templates out of a plugin's exports.
plugindir = $(libdir)/roster
PLUGIN_EXPORTS = $(srcdir)/libcommon/adapter/plugin.map
# Two segments in place of four halve the mappings that opening each plugin costs.
PLUGIN_LDFLAGS = $(MODULE_LDFLAGS) -Wl,--version-script=$(PLUGIN_EXPORTS) -Wl,-z,noseparate-code
PLUGIN_LIBS = libcommon/libadapter.la libcommon/libbase.la

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
plugin_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
pkgconfig_DATA =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST =

# Nothing links to a plugin, so libtool's notes on them are of no use; but it needs them to uninstall.
MODULES = $(notdir $(plugin_LTLIBRARIES)) $(addprefix openmpi/,$(notdir $(openmpi_LTLIBRARIES))) \
  $(addprefix prrte/,$(notdir $(prrte_LTLIBRARIES))) $(addprefix spank/,$(notdir $(spank_LTLIBRARIES)))
install-data-hook:
	for module in $(MODULES); do rm -f '$(DESTDIR)$(plugindir)'/$$module; done
## The installed pages are all in one directory, and a link into the source tree becomes its text.
	cd '$(DESTDIR)$(docdir)' && sed -i -E -e 's,\]\((\.\./)?(docs/|contrib/(examples/)),](\3,g' \
	  -e 's,\]\(\.\./([A-Z]),](\1,g' -e 's,\[([^][]*)\]\((\.\.|man|contrib|tests)/[^)]*\),\1,g' *.md
uninstall-local:
	for module in $(MODULES:.la=.so); do rm -f '$(DESTDIR)$(plugindir)'/$$module; done

# A line for each plugin: its file, and the variables of its wake note. With that, a task opens only
# the plugins that it needs, however many there are.
plugin_DATA = plugins/.libs/index
plugins/.libs/index: $(plugin_LTLIBRARIES)
	$(AM_V_GEN)for file in $(notdir $(plugin_LTLIBRARIES:.la=.so)); do \
	  echo $$file `tr '\0' '\n' < $(@D)/$$file | LC_ALL=C sed -n '/^roster-wake$$/{n;p;q;}'`; \
	done > $@

include libcommon/Makefile.mk
include tools/roster/Makefile.mk

EXTRA_DIST += plugins/common/launchers.hpp plugins/common/mpi_kind.hpp
include plugins/awsbatch/Makefile.mk
include plugins/azureml/Makefile.mk
include plugins/cobalt/Makefile.mk
include plugins/flux/Makefile.mk
include plugins/googlebatch/Makefile.mk
include plugins/hostfile/Makefile.mk
include plugins/htcondor/Makefile.mk
include plugins/kubernetes/Makefile.mk
include plugins/launchers/Makefile.mk
include plugins/local/Makefile.mk
include plugins/lsf/Makefile.mk
include plugins/moab/Makefile.mk
include plugins/oar/Makefile.mk
include plugins/pbs/Makefile.mk
include plugins/pjm/Makefile.mk
include plugins/sagemaker/Makefile.mk
include plugins/sge/Makefile.mk
include plugins/skypilot/Makefile.mk
include plugins/slurm/Makefile.mk
include plugins/spark/Makefile.mk
include plugins/vertex/Makefile.mk

include contrib/Makefile.mk
include tests/Makefile.mk

dist_man_MANS = docs/man/roster.1 docs/man/roster.3
dist_doc_DATA = README.md CHANGELOG.md CONTRIBUTING.md LICENSE docs/environment.md docs/glossary.md \
  docs/architecture.md docs/binding.md docs/c-api.md docs/cloud.md docs/commands.md \
  docs/each.md docs/facts.md docs/installing.md docs/limits.md docs/packed-map.md docs/parameters.md docs/performance.md \
  docs/plugins.md docs/recipes.md docs/run.md docs/runtimes.md docs/schedulers.md \
  docs/troubleshooting.md docs/tutorial.md
