#include "request.hpp"

namespace roster::command {

void run_cores(const Request& request, Session& session) {
  const CoreLimits limits = session.job().cores(request.cores);
  Writer& out = session.output();
  if (!request.all) {
    out.write(limits.usable(), '\n');
    return;
  }
  const auto line = [&](const char* source, Count cores) {
    out.write(source, cores ? cat(*cores) : "none", '\n');
  };
  line("scheduler  ", limits.grant);
  line("allowed    ", limits.allowed);
  line("bound      ", limits.bound);
  line("cgroup     ", limits.quota);
  line("usable     ", limits.usable());
}

}  // namespace roster::command
