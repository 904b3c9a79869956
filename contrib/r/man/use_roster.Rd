\name{use_roster}
\alias{use_roster}
\title{Make 'parallelly' Answer from the Batch Scheduler's Allocation}
\description{
  Sets the options of \pkg{parallelly} so that \code{availableWorkers()} names a worker for each
  core of the job, \code{availableCores()} counts this process's CPUs, and workers start through the
  scheduler, with no ssh. The \command{roster} command must be on the \env{PATH}.
}
\usage{use_roster()}
\value{\code{NULL}, invisibly.}
\examples{
if (nzchar(Sys.which("roster"))) use_roster()
}
