# Neither is built here: pip installs the Python package, and R reads its hook with source().
EXTRA_DIST += %D%/pyproject.toml %D%/roster/py.typed %D%/roster/__init__.py \
  %D%/roster/_library.py %D%/roster/hostlist.py %D%/roster/job.py %D%/roster/launch.py %D%/roster/lightning.py \
  %D%/roster/_facts.py %D%/roster/_options.py %D%/roster/placement.py contrib/r/roster.R
