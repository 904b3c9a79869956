#include "report/model.hpp"

#include "report/json.hpp"

namespace roster {
namespace {

std::string json_list(const auto& items) {
  std::string text;
  for (const std::string& item : items) text += cat(text.empty() ? "" : ", ", json_string(item));
  return cat('[', text, ']');
}

}  // namespace

std::string json_value(const Value& value) {
  if (const List* items = value.list()) return json_list(*items);
  return value.number() ? json_value(value.number()) : json_value(value.text());
}

Model::Model(Job& job) : nodes_(job.readable_nodes().size()) {
  for (const Fact& fact : facts()) {
    const std::string_view name = fact.declared.name;
    if (name != "nodes")
      single_values_ += cat("  \"", name, "\": ", json_value(value_of(job, fact)), ",\n");
  }
  for (const NodeFact& fact : node_facts()) {
    const NodeReader read = reader_of(job, fact);
    if (const Position here = job.allocation().here()) read(*here);
    node_readers_.emplace_back(
        cat(node_readers_.empty() ? "" : ", ", '"', fact.declared.name, "\": "), read);
  }
}

void Model::write(Writer& out, const std::deque<std::string>& warnings) const {
  out.write("{\n", single_values_, "  \"nodes\": [");
  for (std::size_t node = 0; node < nodes_; ++node) {
    out.write(node > 0 ? "," : "", "\n    {");
    for (const auto& [key, read] : node_readers_) out.write(key, json_value(read(node)));
    out.write('}');
  }
  out.write(nodes_ == 0 ? "" : "\n  ", "],\n  \"warnings\": ", json_list(warnings), "\n}\n");
}

}  // namespace roster
