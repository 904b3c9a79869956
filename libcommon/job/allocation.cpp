#include "job/allocation.hpp"

#include "hostlist/name.hpp"
#include "job/locate.hpp"
#include "text/strings.hpp"

namespace roster {

Allocation::Allocation(const Reading& reading, Setup& setup)
    : reading_(&reading),
      span_(Span::all_of(reading.nodes)),
      launch_node_(reading.text(ROSTER_FACT_LAUNCH_NODE)) {
  find_this_host(setup);
  if (setup.parameters().is_on("short_names")) shorten_names();
  if (const Assignment* given = setup.parameters().assignment("part"))
    within(cat("parameter part (", given->origin, ")"), [&] { take_part(*given); });
}

void Allocation::find_this_host(Setup& setup) {
  const NameSet& names = reading_->nodes.names();
  const auto told = [&](int fact) {
    const Text& name = reading_->text(fact);
    return name ? HostMatcher().find(names, *name) : std::nullopt;
  };
  const auto found = [&](const Surroundings& around) {
    return locate(names, {around.hostname, [&] { return around.environment.world().addresses(); }});
  };
  readers_node_ = told(ROSTER_FACT_THIS_NODE);
  if (!readers_node_) readers_node_ = found(setup.around_allocation());
  if (!readers_node_) readers_node_ = told(ROSTER_FACT_THIS_NODE_GUESS);
  readers_host_ = setup.around_allocation().hostname == setup.hostname();
  here_ = readers_host_ ? readers_node_ : found(setup.around_task());
}

// Cuts domains off, but not off an address, nor where two names would become one.
void Allocation::shorten_names() {
  const NodeTable& job = reading_->nodes;
  NameSet all = job.names();
  if (launch_node_) all.intern(*launch_node_);
  NameSet labels;
  std::vector<std::uint32_t> uses(all.size());
  for (const std::string_view name : all.list()) ++uses[labels.intern(lowered(first_label(name)))];
  const auto shortened = [&](std::string_view name) {
    return uses[*labels.find(lowered(first_label(name)))] > 1 ? name : first_label(name);
  };

  NodeTable renamed;
  for (std::uint32_t node = 0; node < job.size(); ++node)
    renamed.add(shortened(all[node]), job.slots(node));
  renamed.max_slots = job.max_slots;
  renamed.turns = job.turns;
  reshaped_ = std::move(renamed);
  if (launch_node_) launch_node_ = std::string(shortened(*launch_node_));
}

void Allocation::take_part(const Assignment& given) {
  const Part part = part_.emplace(parse_part(given.value));
  // A step that inherited the parameter, or that lacks some of the job's nodes, is the part.
  const Count enclosing = (*reading_)[ROSTER_FACT_ENCLOSING_NODES].number;
  if (enclosing && (!given.from_flag || enclosing != std::ssize(nodes()))) return;
  // Every part may run on a host that is no node.
  unlisted_share_ = {part.index, part.index + 1, part.count};
  if (nodes().empty()) return;
  span_ = cut_part(nodes(), span_, part);
  reshaped_ = nodes_in(nodes(), span_);
  const bool inside = here_ && *here_ >= span_.first_node && *here_ < span_.end_node;
  here_ = inside ? Position(*here_ - span_.first_node) : std::nullopt;
}

std::string Allocation::spelling(const std::string& name) const {
  const Position node = reshaped_ ? reading_->nodes.names().find(name) : std::nullopt;
  const bool inside = node && *node >= span_.first_node && *node < span_.end_node;
  return inside ? std::string(nodes().name(*node - span_.first_node)) : name;
}

}  // namespace roster
