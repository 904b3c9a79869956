// What `roster check` prints.
#pragma once

#include "commands/api.hpp"

namespace roster::command {

// What is not known is empty.
struct Row {
  std::string name;
  Count cpus;
  Count gpus;
  Count memory;
  std::optional<bool> connects;
  bool was_checked = false;
  List problems;
  List notes;
  auto fields() {
    return std::tie(name, cpus, gpus, memory, connects, was_checked, problems, notes);
  }
};

std::string as_table(const std::vector<Row>& rows);
std::string as_json(const std::vector<Row>& rows);

// Such as "7.8 GiB". It is coarse, so that machines of one kind come out alike.
std::string describe_bytes(std::int64_t bytes);

}  // namespace roster::command
