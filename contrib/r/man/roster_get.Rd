\name{roster_get}
\alias{roster_get}
\title{Get One Fact About the Batch Job}
\description{
  Returns what \command{roster get} prints, with its proper type. The \command{roster} command must
  be on the \env{PATH}.
}
\usage{roster_get(key)}
\arguments{
  \item{key}{The name of a fact, such as \code{"nodes"}, \code{"rank"} or \code{"time_left"}.
    \command{roster get --help} lists them.}
}
\value{
  A string, a number or a character vector. An unknown string or number is \code{NA}, and an unknown
  list is \code{NULL}. It is an error if there is no such key, or if the fact cannot be read.
}
\examples{
if (nzchar(Sys.which("roster"))) roster_get("num_nodes")
}
