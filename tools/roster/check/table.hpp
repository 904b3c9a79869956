// What `roster check` prints.
#pragma once

#include "../api.hpp"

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
};

void print_table(const std::vector<Row>& rows);
void print_json(const std::vector<Row>& rows);

// Such as "7.8 GiB". It is coarse, so that machines of one kind come out alike.
std::string describe_bytes(std::int64_t bytes);

}  // namespace roster::command
