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
    within(cat("parameter part (", given->origin, ")"), [&] { take_part(*given, setup); });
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

// With no scheduler, nothing forbids more parts than CPUs.
void Allocation::widen_to(std::int64_t slots) {
  if (!reading_->has(ROSTER_TRAIT_NO_SCHEDULER) || nodes().size() != 1 || nodes().slots(0) >= slots)
    return;
  widened_.emplace().add(nodes().name(0), slots);
  reshaped_ = widened_;
  span_ = Span::all_of(*widened_);
}

void Allocation::take_part(const Assignment& given, Setup& setup) {
  Environment& environment =
      given.origin == capture_origin ? setup.around_allocation().environment : setup.environment();
  const char* enclosing = environment.world().variable(enclosing_part_variable);
  const bool divides =
      enclosing != nullptr && *enclosing != '\0' && (given.from_flag || given.value != enclosing);
  parts_text_ = divides ? cat(enclosing, ',', given.value) : given.value;
  parts_ = parse_parts(parts_text_);

  // A step that inherited the parameter, or that lacks some of the job's nodes, is the part.
  std::vector<Part> cuts = parts_;
  if (const Count job_nodes = (*reading_)[ROSTER_FACT_ENCLOSING_NODES].number;
      job_nodes && !setup.carries_job()) {
    if (!divides && (!given.from_flag || job_nodes != std::ssize(nodes()))) return;
    cuts = parse_parts(given.value);
  }
  // Every part may run on a host that is no node.
  for (const Part& part : cuts) {
    const auto [first, end, total] = unlisted_share_;
    unlisted_share_ = {first * part.count + part.first * (end - first),
                       first * part.count + (part.last + 1) * (end - first), total * part.count};
  }
  if (nodes().empty()) return;
  widen_to(unlisted_share_.total);
  for (const Part& part : cuts) span_ = cut_part(nodes(), span_, part);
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
