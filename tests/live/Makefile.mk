LIVE_TESTS = %D%/test_slurm.py %D%/test_slurm_grant.py %D%/test_run.py %D%/test_run_slurm.py \
  %D%/test_bind_live.py %D%/test_python.py %D%/test_consumers.py
TESTS += $(LIVE_TESTS)
HEAVY_TESTS += %D%/test_gridengine.py %D%/test_torch.py %D%/test_frameworks.py
# The tests run the scripts of the recipes page.
EXTRA_DIST += $(LIVE_TESTS) docs/recipes.md %D%/clusters.py %D%/running.py %D%/cluster_shell.py \
  %D%/torch_fit.py %D%/torch_sum.py %D%/gridengine-cluster %D%/pretend-hosts %D%/pretend-ssh \
  %D%/openmp_places.c %D%/debian13 %D%/report %D%/slurm-cluster
