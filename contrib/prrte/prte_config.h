/* Stands in for the header that PRRTE's others include, and that PRRTE does not install. */
#ifndef PRTE_CONFIG_H
#define PRTE_CONFIG_H

#include <prte_version.h>
#include <src/include/pmix_config.h>

#define PRTE_MAJOR_VERSION PRTE_VERSION_MAJOR
#define PRTE_MINOR_VERSION PRTE_VERSION_MINOR
#define PRTE_RELEASE_VERSION PRTE_VERSION_RELEASE

#include <prte_config_bottom.h>

#endif
