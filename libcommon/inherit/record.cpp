#include "inherit/record.hpp"

#include <zlib.h>

namespace roster {

bool holds_for(const Identity& writer, unsigned ties, const Identity& reader) {
  const auto differs = [&](Tie tie, std::string Identity::* member) {
    return (ties & tie) != 0 && !(reader.*member).empty() && writer.*member != anyone &&
           writer.*member != reader.*member;
  };
  return !differs(to_job, &Identity::job) && !differs(to_source, &Identity::source) &&
         !differs(to_step, &Identity::step) && !differs(to_host, &Identity::host) &&
         !differs(to_task, &Identity::task);
}

void Record::drop_foreign_sections(const Identity& reader) {
  const auto check = [&](auto& section) {
    if (section && !holds_for(section->writer, section->ties, reader)) section.reset();
  };
  check(job);
  check(part);
  check(node);
  check(task);
  check(gpus);
  check(cpus);
  check(line);
  if (!job) launch.reset();
}

std::int64_t checksum_of(std::string_view bytes) {
  return static_cast<std::int64_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace roster
