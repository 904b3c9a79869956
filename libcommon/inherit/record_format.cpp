// The record as text: "2.", and then in base64 a checksum and the record's tagged fields.
#include "inherit/migration.hpp"
#include "inherit/record.hpp"
#include "text/fields.hpp"

namespace roster {

std::string write_record(const Record& record) {
  const std::string body = to_bytes(record);
  std::string sum;
  append_varint(sum, checksum_of(body));
  return "2." + base64_encoded(sum + body);
}

Record read_record(std::string_view text) {
  const bool has_tags = text.starts_with("2.");
  if (!has_tags && !text.starts_with("1.")) fail("this release of roster did not write it");
  const std::string bytes = base64_decoded(text.substr(2));
  std::string_view body = bytes;
  if (const std::uint64_t sum = take_unsigned(body); std::cmp_not_equal(sum, checksum_of(body)))
    fail("its checksum does not match");
  auto record = has_tags ? from_bytes<Record>(body) : from_bytes<Record>(with_tags(body));
  if (record.gpus && record.gpus->job_entries.size() != record.gpus->job_ids.size())
    fail("its lists of GPUs differ in length");
  return record;
}

}  // namespace roster
