#include "handoff/host_formats.hpp"
#include "request.hpp"

namespace roster::command {

void run_hosts(const Request& request, Session& session) {
  HostFormat format = find_host_format(request.format.value_or("names"));
  if (request.entry_template) format.entry = *request.entry_template;
  if (request.separator) format.separator = *request.separator;
  check_format(format);
  const CountRule rule = request.count ? CountRule::parse(*request.count) : CountRule();

  const NodeCounts counts(session.job(), rule);
  const NodeTable& nodes = session.job().nodes();
  write_hosts(session.output(), nodes, counts, format);
}

}  // namespace roster::command
