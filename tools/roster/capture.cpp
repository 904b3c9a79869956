#include "handoff/capture_job.hpp"
#include "request.hpp"

namespace roster::command {

void run_capture(const Request& /*request*/, Session& session) {
  const std::string yaml = capture_job(session.job({.record = true}));
  session.lenient_output().write_through(yaml);
}

}  // namespace roster::command
