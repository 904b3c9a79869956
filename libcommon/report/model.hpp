// Every fact of a job as JSON: `roster show --json`.
#pragma once

#include "job/facts.hpp"
#include "text/writer.hpp"

namespace roster {

std::string json_value(const Value& value);

class Model {
 public:
  // Does all the reading, so that nothing can fail once the writing has begun.
  explicit Model(Job& job);
  void write(Writer& out, const std::deque<std::string>& warnings) const;

 private:
  std::string single_values_;
  std::size_t nodes_;
  std::vector<std::pair<std::string, NodeReader>> node_readers_;  // each after its key
};

}  // namespace roster
