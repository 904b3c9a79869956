LIVE_TESTS = %D%/test_slurm.py %D%/test_slurm_grant.py %D%/test_run.py %D%/test_run_slurm.py \
  %D%/test_bind_live.py %D%/test_python.py %D%/test_consumers.py %D%/test_contract.py \
  %D%/test_inheritance.py %D%/test_containers.py %D%/test_readme.py %D%/test_training.py \
  %D%/test_site_shells.py %D%/test_endings.py %D%/test_each_live.py %D%/test_check.py \
  %D%/test_tutorial.py %D%/test_lightning.py %D%/test_signals.py %D%/test_unfinished.py \
  %D%/test_mpi_search.py %D%/test_site.py
TESTS += $(LIVE_TESTS)
HEAVY_TESTS += %D%/test_gridengine.py %D%/test_torch.py %D%/test_frameworks.py %D%/test_kubernetes.py
# The tests run the scripts of these pages.
EXTRA_DIST += $(LIVE_TESTS) docs/recipes.md docs/run.md %D%/clusters.py %D%/running.py \
  %D%/cluster_shell.py %D%/launchers.py %D%/check-launch %D%/mpi_abort.c %D%/mpi_world.c %D%/torch_fit.py \
  %D%/torch_sum.py %D%/torch_resume.py %D%/gridengine-cluster %D%/pretend-hosts %D%/pretend-ssh \
  %D%/openmp_places.c %D%/debian13 %D%/report %D%/slurm-cluster %D%/kubernetes-cluster \
  %D%/in_process.py %D%/vm-cluster
