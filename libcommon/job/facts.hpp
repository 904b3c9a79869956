// The table of facts. Every getter, report and capture follows from it.
#pragma once

#include <roster/roster.h>

#include <functional>
#include <span>
#include <variant>

#include "job/job.hpp"

namespace roster {

struct Value : std::variant<std::monostate, std::int64_t, std::string, List> {
  Value() = default;
  Value(Count number) {  // NOLINT(*-explicit-constructor): a rule returns what it has
    if (number) emplace<std::int64_t>(*number);
  }
  Value(Text text) {  // NOLINT(*-explicit-constructor)
    if (text) emplace<std::string>(std::move(*text));
  }
  Value(std::optional<List> list) {  // NOLINT(*-explicit-constructor)
    if (list) emplace<List>(std::move(*list));
  }
  Value(List list) { emplace<List>(std::move(list)); }  // NOLINT(*-explicit-constructor)

  Count number() const;
  const List* list() const { return std::get_if<List>(this); }
  // Any type, as `roster get` prints it.
  Text text() const;
};

struct Fact {
  roster_fact declared{};
  Value (*read)(Job&) = nullptr;
  // If it is broken its user fails. Any other fact is then unknown, with a warning.
  bool essential = false;
};

using NodeReader = std::function<Value(std::size_t node)>;

struct NodeFact {
  roster_fact declared;
  NodeReader (*open)(Job&);
};

std::span<const Fact> facts();
std::span<const NodeFact> node_facts();
// A UsageError for a name that is not in the table.
const Fact& find_fact(std::string_view name);
const NodeFact& find_node_fact(std::string_view name);

// These warn and fail as the fact's row says.
Value value_of(Job& job, const Fact& fact);
NodeReader reader_of(Job& job, const NodeFact& fact);

// All about one fact. This issues no warning, and fails only on bad usage.
struct Answer {
  Value value;
  Text error;
  Remarks remarks;
};
Answer examine(Job& job, const Fact& fact);

}  // namespace roster
