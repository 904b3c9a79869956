include %D%/openmpi/Makefile.mk
include %D%/python/Makefile.mk
