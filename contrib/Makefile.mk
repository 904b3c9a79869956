include %D%/mpirun/Makefile.mk
include %D%/openmpi/Makefile.mk
include %D%/prrte/Makefile.mk
include %D%/spank/Makefile.mk
include %D%/python/Makefile.mk
include %D%/r/Makefile.mk

# The completion keeps the command's name, which is how bash finds it.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = %D%/completions/roster

siteconfdir = $(sysconfdir)/roster
dist_siteconf_DATA = %D%/examples/params.yaml.example

exampledir = $(docdir)/examples
dist_example_DATA = %D%/examples/summit-lsf.yaml %D%/examples/large-slurm.yaml \
  %D%/examples/pbs.yaml %D%/examples/nodes.c %D%/examples/plugin.c %D%/examples/kubernetes-job.yaml \
  %D%/examples/train.py

EXTRA_DIST += %D%/quickstart.sh %D%/conda-toolchain.sh %D%/install-packages.sh %D%/packaging
