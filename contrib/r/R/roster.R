# The lines that the roster command prints. It must be on PATH.
call_roster <- function(...) {
  lines <- suppressWarnings(system2("roster", shQuote(c(...)), stdout = TRUE))
  if (!is.null(attr(lines, "status"))) {
    stop("'roster ", paste(...), "' failed; its message is above", call. = FALSE)
  }
  lines
}

# Numbers are doubles, since memory in bytes does not fit R's integers.
roster_get <- function(key) {
  stopifnot(is.character(key), length(key) == 1, grepl("^[a-z_]+$", key))
  unknown <- "<unknown to roster>"
  row <- grep(paste0("^  ", key, " +(text|number|list) "), call_roster("get", "--help"), value = TRUE)
  # That leaves "warnings", and wrong keys, for which the command suggests another.
  if (length(row) == 0) return(call_roster("get", key))
  value <- call_roster("get", key, "--default", unknown)
  type <- strsplit(row, " +")[[1]][3]
  if (identical(value, unknown)) {
    return(switch(type, text = NA_character_, number = NA_real_, list = NULL))
  }
  switch(type,
    text = paste(value, collapse = "\n"),
    number = as.numeric(value),
    list = as.character(unlist(strsplit(value, ",", fixed = TRUE)))
  )
}

# Makes parallelly's availableWorkers() and availableCores(), and so future's plans, answer from
# roster.
use_roster <- function() {
  options(
    parallelly.availableWorkers.custom = function() {
      call_roster("hosts", "--format", "workers", "--count", "cores")
    },
    parallelly.availableCores.custom = function() as.integer(call_roster("cores")),
    # parallelly asks its own scheduler readers first, unless they are left out.
    parallelly.availableWorkers.methods = "custom",
    # The limits of nested workers and of R CMD check still hold.
    parallelly.availableCores.methods = c("mc.cores", "_R_CHECK_LIMIT_CORES_", "custom")
  )

  # Many clusters allow no ssh, so workers start through the scheduler wherever it has a way.
  first <- suppressWarnings(system2("roster", c("get", "nodes"), stdout = TRUE, stderr = FALSE))[1]
  if (!is.na(first) && !startsWith(call_roster("shell", "--dry-run", first, "true"), "ssh ")) {
    options(parallelly.makeNodePSOCK.rshcmd = c("roster", "shell"))
  }
  invisible(NULL)
}

# This file also works alone, through source().
if (!isNamespace(environment(use_roster))) use_roster()
