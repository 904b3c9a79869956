# Configure with clang and --enable-sanitizers=fuzzer-no-link,address,undefined.
EXTRA_DIST += %D%/run.py
EXTRA_PROGRAMS += tests/bin/fuzzer
tests_bin_fuzzer_SOURCES = %D%/targets.cpp tools/roster/supervise/event.cpp
tests_bin_fuzzer_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=default
tests_bin_fuzzer_LDADD = libcommon/libcore.la
tests_bin_fuzzer_LDFLAGS = -no-install -fsanitize=fuzzer

FUZZ_SECONDS = 300
fuzz: $(plugin_LTLIBRARIES) tests/bin/fuzzer$(EXEEXT) tools/roster/roster$(EXEEXT)
	python3 $(srcdir)/%D%/run.py tests/bin/fuzzer$(EXEEXT) tools/roster/roster$(EXEEXT) \
	  plugins/.libs fuzz-data $(FUZZ_SECONDS) $(FUZZ_TARGETS)
.PHONY: fuzz
