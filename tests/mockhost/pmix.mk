if HAVE_PMIX
check_PROGRAMS += tests/bin/pmix_host tests/bin/pmix_client
PMIX_TEST_CPPFLAGS = -I$(srcdir)/libcommon/include $(PMIX_CFLAGS:-I%=-isystem %)

tests_bin_pmix_host_SOURCES = %D%/pmix_host.cpp %D%/pmix_scheduler.cpp %D%/pmix_scheduler.hpp
tests_bin_pmix_host_CPPFLAGS = $(PMIX_TEST_CPPFLAGS)
tests_bin_pmix_host_LDFLAGS = $(TEST_LINK)
tests_bin_pmix_host_LDADD = libcommon/libroster-pmix.la libcommon/libroster.la $(PMIX_LIBS)

tests_bin_pmix_client_SOURCES = %D%/pmix_client.cpp
tests_bin_pmix_client_CPPFLAGS = $(PMIX_TEST_CPPFLAGS)
tests_bin_pmix_client_LDFLAGS = $(TEST_LINK)
tests_bin_pmix_client_LDADD = $(PMIX_LIBS)
endif
