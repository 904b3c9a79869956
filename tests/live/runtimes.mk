TESTS += %D%/test_openmpi.py %D%/test_pmix.py %D%/test_runtimes_by_file.py
EXTRA_DIST += %D%/test_openmpi.py %D%/test_pmix.py %D%/test_runtimes_by_file.py \
  %D%/mpi_launch.py %D%/mpi_report.c
