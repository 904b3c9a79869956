# Every test speaks TAP, so that the summary counts single tests, and skipped ones as skipped.
TESTS =
# These need Grid Engine or conda-forge's packages, and run only under `make check-live`.
HEAVY_TESTS =
TEST_EXTENSIONS = .py
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_COMPILER = $(SHELL) $(srcdir)/%D%/run-pytest
AM_TESTS_ENVIRONMENT = export ROSTER_BUILD='$(abs_top_builddir)' PYTEST_PYTHON='$(PYTEST_PYTHON)' \
  ROSTER_TEST_CC='$(CC) $(SANITIZER_FLAGS)' ROSTER_TEST_SANITIZED='$(SANITIZER_FLAGS)' \
  MAKE='$(MAKE)' MPICC='$(MPICC)';
EXTRA_DIST += %D%/run-pytest %D%/conftest.py %D%/support.py $(HEAVY_TESTS)

# Test programs go to tests/bin, and run from there with no libtool wrapper.
TEST_LDFLAGS = $(AM_LDFLAGS) -no-install
# A module that is built but never installed.
TEST_MODULE_LDFLAGS = $(MODULE_LDFLAGS) -rpath /nowhere

check-live: all
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(HEAVY_TESTS)' TEST_SUITE_LOG=live-suite.log
.PHONY: check-live

include %D%/mockhost/pmix.mk
include %D%/live/Makefile.mk
include %D%/live/runtimes.mk
