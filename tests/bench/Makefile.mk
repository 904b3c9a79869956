EXTRA_DIST += %D%/workloads %D%/report.py

if HAVE_BENCHMARK
if HAVE_LIBSLURM
if HAVE_PMIX
EXTRA_PROGRAMS += tests/bin/bench
tests_bin_bench_SOURCES = %D%/library.cpp
tests_bin_bench_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_PEER_FLAGS) $(PMIX_CFLAGS:-I%=-isystem %)
tests_bin_bench_LDADD = libcommon/libcore.la $(BENCHMARK_LIBS) $(SLURM_PEER_LIBS) $(PMIX_LIBS)
tests_bin_bench_LDFLAGS = $(TEST_LINK)
BENCH_PROGRAM = tests/bin/bench$(EXEEXT)
endif
endif
endif

# Whole commands are timed as installed, with every plugin.
bench: all $(BENCH_PROGRAM)
	@test -n '$(BENCH_PROGRAM)' || { echo 'needs Google Benchmark, libslurm and PMIx' >&2; exit 1; }
	$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(abs_top_builddir)/bench-data/root' >/dev/null 2>&1
	python3 $(srcdir)/%D%/report.py $(BENCH_PROGRAM) 'bench-data/root$(bindir)/roster' bench-data
.PHONY: bench

clean-local:
	rm -rf bench-data fuzz-data
