# Every test speaks TAP, so that the summary counts single tests, and skipped ones as skipped.
TESTS =
# These need Grid Engine or conda-forge's packages, and run only under `make check-live`.
HEAVY_TESTS = %D%/install/test_portable.py
TEST_EXTENSIONS = .py
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_COMPILER = $(SHELL) $(srcdir)/%D%/run-pytest
AM_TESTS_ENVIRONMENT = export ROSTER_BUILD='$(abs_top_builddir)' PYTEST_PYTHON='$(PYTEST_PYTHON)' \
  ROSTER_TEST_CC='$(CC) $(SANITIZER_FLAGS)' ROSTER_TEST_SANITIZED='$(SANITIZER_FLAGS)' \
  MAKE='$(MAKE)' MPICC='$(MPICC)';
EXTRA_DIST += %D%/run-pytest %D%/conftest.py %D%/machines.py %D%/support.py $(HEAVY_TESTS)

# Test programs go to tests/bin, and run from there with no libtool wrapper.
TEST_LINK = $(AM_LDFLAGS) -no-install

check-live: all
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(HEAVY_TESTS)' TEST_SUITE_LOG=live-suite.log
.PHONY: check-live

if HAVE_LIBSLURM
SLURM_PEER_FLAGS = -DHAVE_LIBSLURM
SLURM_PEER_LIBS = -lslurm
endif

PURE_SUPERVISION = tools/roster/supervise/event.cpp tools/roster/supervise/shutdown.cpp \
  tools/roster/supervise/signal_code.cpp tools/roster/supervise/signal_route.cpp

if HAVE_GTEST
TESTS += %D%/bin/unit
check_PROGRAMS += %D%/bin/unit
tests_bin_unit_SOURCES = %D%/unit/main.cpp %D%/unit/generators.hpp %D%/unit/slurm_peer.hpp \
  %D%/unit/hostlist_test.cpp %D%/unit/map_test.cpp %D%/unit/job_test.cpp %D%/unit/parts_test.cpp \
  %D%/unit/os_test.cpp %D%/unit/supervise_test.cpp $(PURE_SUPERVISION)
tests_bin_unit_CPPFLAGS = $(AM_CPPFLAGS) $(GTEST_CFLAGS) $(SLURM_PEER_FLAGS)
tests_bin_unit_LDADD = libcommon/libos.la libcommon/libcore.la $(GTEST_LIBS) -lrapidcheck $(SLURM_PEER_LIBS)
tests_bin_unit_LDFLAGS = $(TEST_LINK)
endif

check_PROGRAMS += %D%/bin/mockhost %D%/bin/threads %D%/bin/starved
tests_bin_mockhost_SOURCES = %D%/mockhost/mockhost.c
tests_bin_mockhost_LDFLAGS = -no-install $(SANITIZER_C_LDFLAGS)
tests_bin_threads_SOURCES = %D%/api/threads.c %D%/api/tour.c %D%/api/tour.h
tests_bin_threads_LDADD = libcommon/libroster.la
tests_bin_threads_LDFLAGS = -no-install -pthread
tests_bin_starved_SOURCES = %D%/api/starved.cpp %D%/api/tour.c %D%/api/tour.h
tests_bin_starved_LDADD = libcommon/libroster.la
tests_bin_starved_LDFLAGS = $(TEST_LINK)

# These need neither namespaces nor an installation, and so also run under the sanitizers.
CORE_TESTS = %D%/cases/test_cases.py %D%/mockhost/test_conformance.py %D%/mockhost/test_loader.py \
  %D%/api/test_api.py %D%/command/test_parameters.py %D%/command/test_schedulers.py \
  %D%/command/test_output.py %D%/command/test_handoff.py %D%/command/test_map.py \
  %D%/command/test_bad_input.py %D%/command/test_asking.py %D%/command/test_facts.py %D%/command/test_growth.py \
  %D%/command/test_trust.py %D%/command/test_grant.py %D%/compat/test_version2.py \
  %D%/command/test_bind.py %D%/command/test_bind_rules.py %D%/command/test_map_binding.py \
  %D%/api/test_layout.py %D%/compat/test_version1.py %D%/compat/test_version1_pmix.py \
  %D%/compat/test_version2_tasks.py %D%/compat/test_version3.py %D%/compat/test_version4.py \
  %D%/command/test_record.py \
  %D%/command/test_devices.py %D%/command/test_replies.py %D%/command/test_pods.py \
  %D%/command/test_each.py %D%/compat/test_each_log1.py %D%/command/test_manual.py
TESTS += $(CORE_TESTS) %D%/install/test_install.py
EXTRA_DIST += $(CORE_TESTS) %D%/install/test_install.py %D%/compat/version1 \
  %D%/cases/real %D%/cases/facts %D%/cases/cloud %D%/cases/grant %D%/cases/parts %D%/cases/README.md %D%/cases/repeated-names.map $(srcdir)/%D%/cases/*.json* \
  %D%/mockhost/faulty_plugin.c %D%/api/for_user.c %D%/api/forks.c %D%/compat/version1_pmix %D%/compat/version2 \
  %D%/compat/version2_tasks %D%/compat/version3 %D%/compat/version4 %D%/compat/each_log1 %D%/command/pretend-node

check-core: all
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(filter %/unit,$(TESTS)) $(CORE_TESTS)'
.PHONY: check-core

include %D%/bench/Makefile.mk
include %D%/fuzz/Makefile.mk
include %D%/mockhost/pmix.mk
include %D%/live/Makefile.mk
include %D%/live/runtimes.mk
