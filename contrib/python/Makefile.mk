# In a folder that suits every Python, for PYTHONPATH.
pypackagedir = $(pkgdatadir)/python/roster
dist_pypackage_DATA = %D%/roster/py.typed %D%/roster/__init__.py %D%/roster/_facts.py \
  %D%/roster/_library.py %D%/roster/_options.py %D%/roster/binding.py %D%/roster/hostlist.py \
  %D%/roster/job.py %D%/roster/launch.py %D%/roster/lightning.py %D%/roster/placement.py
EXTRA_DIST += %D%/pyproject.toml
