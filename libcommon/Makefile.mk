pkginclude_HEADERS = %D%/include/roster/roster.h %D%/include/roster/launch.h \
  %D%/include/roster/plugin.h
pkgconfig_DATA += %D%/roster.pc
EXTRA_DIST += %D%/adapter/plugin.map %D%/capi/libroster.map %D%/pmix/libroster-pmix.map
noinst_LTLIBRARIES += %D%/libbase.la %D%/libadapter.la %D%/libos.la %D%/libcore.la %D%/libcapi.la

# All that a plugin may link.
libcommon_libbase_la_SOURCES = \
  %D%/text/bytes.hpp %D%/text/coding.cpp %D%/text/coding.hpp %D%/text/descriptor.hpp \
  %D%/text/error.cpp %D%/text/error.hpp %D%/text/fields.hpp \
  %D%/text/idset.cpp %D%/text/idset.hpp %D%/text/limits.hpp \
  %D%/text/lines.cpp %D%/text/lines.hpp %D%/text/signals.cpp %D%/text/signals.hpp \
  %D%/text/source.cpp %D%/text/source.hpp %D%/text/strings.cpp %D%/text/strings.hpp \
  %D%/text/suggest.cpp %D%/text/suggest.hpp %D%/text/values.hpp %D%/text/writer.hpp \
  %D%/hostlist/buffer.hpp %D%/hostlist/expand.cpp %D%/hostlist/expression.hpp \
  %D%/hostlist/fold.cpp %D%/hostlist/gather.cpp %D%/hostlist/gather.hpp %D%/hostlist/host_line.cpp \
  %D%/hostlist/host_line.hpp %D%/hostlist/hostfile.cpp %D%/hostlist/hostfile.hpp \
  %D%/hostlist/hostlist.cpp %D%/hostlist/hostlist.hpp %D%/hostlist/index.cpp \
  %D%/hostlist/index.hpp %D%/hostlist/name.cpp %D%/hostlist/name.hpp %D%/hostlist/sets.cpp \
  %D%/hostlist/sets.hpp %D%/hostlist/steps.cpp %D%/hostlist/steps.hpp
libcommon_libadapter_la_SOURCES = \
  %D%/adapter/host.cpp %D%/adapter/host.hpp %D%/adapter/json.hpp %D%/adapter/start.cpp \
  %D%/adapter/start.hpp %D%/adapter/table.hpp %D%/adapter/time.hpp %D%/adapter/xml.hpp \
  %D%/adapter/peers.cpp %D%/adapter/peers.hpp

# Only the command links this, since a library may not take its host's signals and children.
libcommon_libos_la_SOURCES = \
  %D%/os/children.cpp %D%/os/children.hpp %D%/os/clock.hpp %D%/os/descriptors.cpp \
  %D%/os/descriptors.hpp %D%/os/event_loop.cpp %D%/os/event_loop.hpp %D%/os/output_queue.cpp \
  %D%/os/output_queue.hpp %D%/os/pipes.cpp %D%/os/pipes.hpp %D%/os/processes.cpp \
  %D%/os/processes.hpp %D%/os/signals.hpp

libcommon_libcore_la_SOURCES = \
  %D%/topology/cgroup.cpp %D%/topology/cgroup.hpp %D%/topology/cpus.cpp %D%/topology/cpus.hpp \
  %D%/topology/drivers.cpp %D%/topology/drivers.hpp \
  %D%/topology/hardware.cpp %D%/topology/hardware.hpp %D%/topology/hwloc.cpp \
  %D%/topology/hwloc.hpp %D%/topology/layout.cpp %D%/topology/layout.hpp \
  %D%/topology/read_layout.cpp \
  %D%/seats/cores.cpp %D%/seats/cores.hpp %D%/seats/near.cpp %D%/seats/near.hpp %D%/seats/plan.cpp \
  %D%/seats/plan.hpp \
  %D%/world/capture.hpp %D%/world/capture_format.cpp %D%/world/capture_worlds.cpp \
  %D%/world/fork_barrier.cpp %D%/world/fork_barrier.hpp \
  %D%/world/client.cpp %D%/world/client.hpp %D%/world/live.cpp %D%/world/live.hpp \
  %D%/world/user.cpp %D%/world/user.hpp %D%/world/world.hpp %D%/world/yaml.cpp %D%/world/yaml.hpp \
  %D%/rankmap/blocks.cpp %D%/rankmap/blocks.hpp %D%/rankmap/map.cpp %D%/rankmap/map.hpp \
  %D%/rankmap/sequence.cpp %D%/rankmap/sequence.hpp \
  %D%/codec/codec.cpp %D%/codec/codec.hpp %D%/codec/modelled_names.cpp \
  %D%/codec/modelled_names.hpp %D%/codec/name_model.cpp %D%/codec/name_model.hpp \
  %D%/codec/names.cpp %D%/codec/names.hpp %D%/codec/range_coder.hpp %D%/codec/section.cpp \
  %D%/codec/section.hpp \
  %D%/inherit/environment.cpp %D%/inherit/environment.hpp %D%/inherit/migration.cpp \
  %D%/inherit/migration.hpp %D%/inherit/record.cpp %D%/inherit/record.hpp \
  %D%/inherit/record_format.cpp \
  %D%/mca/installation.cpp %D%/mca/installation.hpp %D%/mca/loader.cpp %D%/mca/loader.hpp \
  %D%/mca/parameters.cpp %D%/mca/parameters.hpp %D%/mca/plugin_file.cpp %D%/mca/plugin_file.hpp \
  %D%/mca/selection.cpp %D%/mca/selection.hpp \
  %D%/job/allocation.cpp %D%/job/allocation.hpp %D%/job/arrival.cpp %D%/job/arrival.hpp \
  %D%/job/capture.cpp %D%/job/capture.hpp %D%/job/cores.cpp %D%/job/cores.hpp %D%/job/counts.cpp \
  %D%/job/counts.hpp %D%/job/cpu_pool.cpp %D%/job/cpu_pool.hpp %D%/job/detection.cpp \
  %D%/job/detection.hpp %D%/job/facts.cpp %D%/job/facts.hpp %D%/job/gpu_places.cpp \
  %D%/job/gpu_places.hpp %D%/job/gpus.cpp %D%/job/gpus.hpp %D%/job/inheritance.cpp \
  %D%/job/inheritance.hpp %D%/job/job.cpp %D%/job/job.hpp %D%/job/job_section.cpp \
  %D%/job/job_section.hpp %D%/job/locate.cpp %D%/job/locate.hpp %D%/job/memory.cpp \
  %D%/job/memory.hpp %D%/job/network.cpp %D%/job/network.hpp %D%/job/nodes.cpp %D%/job/nodes.hpp \
  %D%/job/notes.hpp %D%/job/part.cpp %D%/job/part.hpp %D%/job/reading.cpp %D%/job/reading.hpp \
  %D%/job/rendezvous.cpp %D%/job/rendezvous.hpp %D%/job/reshape.cpp %D%/job/reshape.hpp \
  %D%/job/setup.cpp %D%/job/setup.hpp %D%/job/task.cpp %D%/job/task.hpp %D%/job/visible.cpp \
  %D%/job/visible.hpp %D%/job/host_gpus.cpp %D%/job/host_gpus.hpp %D%/job/job_gpus.cpp \
  %D%/job/job_gpus.hpp \
  %D%/binding/in_job.cpp %D%/binding/in_job.hpp \
  %D%/placement/context.cpp %D%/placement/context.hpp %D%/placement/in_job.cpp \
  %D%/placement/in_job.hpp %D%/placement/place.cpp %D%/placement/place.hpp \
  %D%/placement/seating.cpp %D%/placement/seating.hpp \
  %D%/launch/bind.cpp %D%/launch/bind.hpp %D%/launch/gpu_choice.cpp %D%/launch/gpu_choice.hpp \
  %D%/launch/every_node.cpp %D%/launch/every_node.hpp %D%/launch/own_job.cpp \
  %D%/launch/own_job.hpp \
  %D%/launch/mpi_search.cpp %D%/launch/mpi_search.hpp \
  %D%/launch/libraries.cpp %D%/launch/libraries.hpp %D%/launch/line.cpp %D%/launch/line.hpp \
  %D%/launch/passing.cpp %D%/launch/passing.hpp %D%/launch/ranks.cpp %D%/launch/ranks.hpp \
  %D%/launch/request.cpp %D%/launch/request.hpp %D%/launch/plan.cpp %D%/launch/plan.hpp \
  %D%/launch/second_launcher.cpp %D%/launch/second_launcher.hpp \
  %D%/launch/supervision.cpp %D%/launch/supervision.hpp %D%/launch/shell.cpp %D%/launch/shell.hpp \
  %D%/launch/starters.cpp %D%/launch/starters.hpp %D%/launch/table.cpp %D%/launch/table.hpp \
  %D%/launch/task.cpp %D%/launch/task.hpp %D%/launch/variables.cpp %D%/launch/variables.hpp \
  %D%/report/bind_text.cpp %D%/report/bind_text.hpp %D%/report/host_formats.cpp \
  %D%/report/host_formats.hpp %D%/report/info.cpp %D%/report/json.cpp %D%/report/json.hpp \
  %D%/report/map_read.cpp %D%/report/map_text.hpp %D%/report/map_write.cpp %D%/report/model.cpp \
  %D%/report/model.hpp %D%/report/reports.hpp %D%/report/summary.cpp
libcommon_libcore_la_LIBADD = %D%/libbase.la $(HWLOC_LIBS) $(YAML_LIBS) $(ZLIB_LIBS)

# The folders that configure chose; only their places relative to each other matter.
%D%/mca/installation.lo: Makefile
%D%/mca/installation.lo: AM_CPPFLAGS += $(FOLDER_DEFINES)
FOLDER_DEFINES = -DROSTER_PREFIX='"$(prefix)"' -DROSTER_BINDIR='"$(bindir)"' \
  -DROSTER_LIBDIR='"$(libdir)"' -DROSTER_SYSCONFDIR='"$(sysconfdir)"'

libcommon_libcapi_la_SOURCES = \
  %D%/capi/bind.cpp %D%/capi/guard.cpp %D%/capi/guard.hpp %D%/capi/hostlist.cpp %D%/capi/job.cpp \
  %D%/capi/job.hpp %D%/capi/keys.cpp %D%/capi/launch.cpp %D%/capi/map.cpp %D%/capi/map.hpp \
  %D%/capi/map_forms.cpp %D%/capi/options.cpp %D%/capi/plan.cpp %D%/capi/reports.cpp
libcommon_libcapi_la_LIBADD = %D%/libcore.la

lib_LTLIBRARIES += %D%/libroster.la
libcommon_libroster_la_SOURCES =
# A source that is never built makes Automake link with the C++ compiler.
nodist_EXTRA_libcommon_libroster_la_SOURCES = link.cpp
libcommon_libroster_la_LIBADD = %D%/libcapi.la
libcommon_libroster_la_LDFLAGS = $(AM_LDFLAGS) $(NO_UNDEFINED) -version-info 3:0:2 \
  -Wl,--version-script=$(srcdir)/%D%/capi/libroster.map
EXTRA_libcommon_libroster_la_DEPENDENCIES = %D%/capi/libroster.map

# A library apart, so that libroster and the command never load libpmix.
if HAVE_PMIX
pkginclude_HEADERS += %D%/include/roster/pmix.h
pkgconfig_DATA += %D%/roster-pmix.pc
lib_LTLIBRARIES += %D%/libroster-pmix.la
libcommon_libroster_pmix_la_SOURCES = %D%/pmix/info_list.hpp %D%/pmix/job_data.cpp
libcommon_libroster_pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS:-I%=-isystem %)
libcommon_libroster_pmix_la_LIBADD = %D%/libroster.la $(PMIX_LIBS)
libcommon_libroster_pmix_la_LDFLAGS = $(AM_LDFLAGS) $(NO_UNDEFINED) -version-info 2:0:1 \
  -Wl,--version-script=$(srcdir)/%D%/pmix/libroster-pmix.map -Wl,-rpath,'$$ORIGIN'
EXTRA_libcommon_libroster_pmix_la_DEPENDENCIES = %D%/pmix/libroster-pmix.map
endif
