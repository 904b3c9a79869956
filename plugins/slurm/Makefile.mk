plugin_LTLIBRARIES += plugins/roster_slurm.la
plugins_roster_slurm_la_SOURCES = %D%/affinity.cpp %D%/affinity.hpp %D%/arbitrary.cpp \
  %D%/arbitrary.hpp %D%/counts.cpp %D%/counts.hpp \
  %D%/grant.cpp %D%/grant.hpp %D%/job.cpp %D%/job.hpp %D%/slurm.cpp %D%/srun.cpp %D%/srun.hpp \
  %D%/srun_mpi.cpp %D%/srun_mpi.hpp %D%/srun_variables.cpp %D%/srun_variables.hpp
plugins_roster_slurm_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_roster_slurm_la_LIBADD = $(PLUGIN_LIBS)
EXTRA_plugins_roster_slurm_la_DEPENDENCIES = $(PLUGIN_EXPORTS)
