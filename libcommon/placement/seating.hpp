// The CPUs of the ranks on a node. Every node is taken to be alike, so ranks take their seats in
// order from tables that all nodes share.
#pragma once

#include <map>

#include "placement/context.hpp"
#include "seats/cores.hpp"

namespace roster {

struct NodeModel {
  Cores cores;
  bool has_domains = true;
  std::int64_t cores_per_rank = 1;  // by the scheduler's word
};

// How one context's ranks are bound.
struct Shape {
  BindTo bind_to = BindTo::none;
  std::int64_t cores = 1;
  // As in Policy.
  std::int64_t each = 0;
  BindTo on_each = BindTo::none;

  auto operator<=>(const Shape&) const = default;
};

// A node's `cursor` counts the seats that are taken or, where contexts differ in shape, the cores.
class Seating {
 public:
  // `model` is called only if it is needed. The tables go into `cpu_lists`.
  Seating(const std::function<NodeModel()>& model, std::vector<std::string>& cpu_lists)
      : read_model_(model), cpu_lists_(cpu_lists) {}

  // For every context, before any rank is seated.
  Shape enter(const Policy& policy, std::optional<BindTo> bind_to);

  std::int64_t ranks_per_node(const Policy& ppr);
  // How far one rank moves the cursor.
  std::int64_t step(const Shape& shape) const { return is_mixed_ ? shape.cores : 1; }
  std::int64_t seats_left(const Shape& shape, std::int64_t cursor);
  // An index into the CPU lists. Further ranks have the next ones.
  std::int32_t seat_at(const Shape& shape, std::int64_t cursor);
  // Refuses to give two ranks one core, unless oversubscribing.
  void check(const Shape& shape, std::int64_t cursor, bool oversubscribe);

 private:
  const NodeModel& model();
  std::vector<Cores> split_at(BindTo place);
  std::int64_t capacity(const Shape& shape);
  std::vector<Cores> seats_in_each_place(const Shape& shape);
  std::vector<Cores> seats_within_domains(std::int64_t size);
  void add_table(const std::vector<Cores>& seats, BindTo bind_to);

  const std::function<NodeModel()>& read_model_;
  std::vector<std::string>& cpu_lists_;
  std::optional<NodeModel> model_;
  std::optional<Shape> first_bound_;
  bool is_mixed_ = false;
  // Where each table starts, by its shape and its first core.
  std::map<std::pair<Shape, std::int64_t>, std::int64_t> tables_;
};

}  // namespace roster
