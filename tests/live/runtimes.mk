RUNTIME_TESTS = %D%/test_openmpi.py %D%/test_prrte.py %D%/test_spank.py %D%/test_pmix.py \
  %D%/test_runtimes_by_file.py
TESTS += $(RUNTIME_TESTS)
EXTRA_DIST += $(RUNTIME_TESTS) %D%/mpi_launch.py %D%/mpi_report.c %D%/pmix_spawn.c

# While it installs a library that links to libroster, libtool moves the built one aside.
$(RUNTIME_TESTS:.py=.log): | $(filter %/test_install.log,$(TEST_LOGS))
tests/install/test_install.log: | $(filter %/test_version1_pmix.log,$(TEST_LOGS))
