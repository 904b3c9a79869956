# Makes parallelly's availableWorkers() and availableCores(), and so future's plans, answer from
# roster. The roster command must be on PATH.
use_roster <- function() {
  roster <- function(...) {
    lines <- suppressWarnings(system2("roster", c(...), stdout = TRUE))
    if (!is.null(attr(lines, "status"))) {
      stop("'roster ", paste(...), "' failed; its message is above", call. = FALSE)
    }
    lines
  }

  options(
    parallelly.availableWorkers.custom = function() {
      roster("hosts", "--format", "workers", "--count", "cores")
    },
    parallelly.availableCores.custom = function() as.integer(roster("cores")),
    # parallelly asks its own scheduler readers first, unless they are left out.
    parallelly.availableWorkers.methods = "custom",
    # The limits of nested workers and of R CMD check still hold.
    parallelly.availableCores.methods = c("mc.cores", "_R_CHECK_LIMIT_CORES_", "custom")
  )

  # Many clusters allow no ssh, so workers start through the scheduler wherever it has a way.
  first <- suppressWarnings(system2("roster", c("get", "nodes"), stdout = TRUE, stderr = FALSE))[1]
  if (!is.na(first) && !startsWith(roster("shell", "--dry-run", first, "true"), "ssh ")) {
    options(parallelly.makeNodePSOCK.rshcmd = c("roster", "shell"))
  }
  invisible(NULL)
}

# This file also works alone, through source().
if (!isNamespace(environment(use_roster))) use_roster()
