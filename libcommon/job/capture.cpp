#include "job/capture.hpp"

#include "job/facts.hpp"
#include "job/visible.hpp"

namespace roster {

std::string capture_of(Job& job, std::span<const char* const> variables) {
  job.setup().recorded();
  job.selector();
  for (const Fact& fact : facts()) {
    const Answer answer = examine(job, fact);
    job.notes().warn(answer.remarks.warnings);
    if (answer.error) job.warn(*answer.error);
  }
  or_unknown(job, [&] {
    const Position here = job.allocation().here();
    for (const NodeFact& fact : node_facts()) {
      const NodeReader read = reader_of(job, fact);
      if (here) read(*here);
    }
    return true;
  });
  or_unknown(job, [&] { return &job.world().cpus(); });
  or_unknown(job, [&] { return job.world().memory(); });
  job.notes().quietly([&] { return or_unknown(job, [&] { return job.world().now(); }); });

  Environment& environment = job.environment();
  for (const char* name : variables) environment[name];
  environment.exports();
  gpu_variables_in(job.world());
  if_known(job, [&] { return &job.inheritance(); });

  Capture& capture = job.setup().recorded();
  capture.winners = job.winners();
  return write_capture(capture);
}

}  // namespace roster
