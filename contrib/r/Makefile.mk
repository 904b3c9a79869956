# The package's source, for R CMD INSTALL; its one file also works alone, through source().
rpackagedir = $(pkgdatadir)/r
dist_rpackage_DATA = %D%/DESCRIPTION %D%/LICENSE %D%/NAMESPACE
rcodedir = $(rpackagedir)/R
dist_rcode_DATA = %D%/R/roster.R
rmanualdir = $(rpackagedir)/man
dist_rmanual_DATA = %D%/man/roster_get.Rd %D%/man/use_roster.Rd
EXTRA_DIST += %D%/roster.R %D%/.Rbuildignore
