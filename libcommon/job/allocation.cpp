#include "job/allocation.hpp"

#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {

Allocation::Allocation(const Reading& reading, const Whereabouts& whereabouts, bool short_names)
    : reading_(&reading),
      whereabouts_(whereabouts),
      span_(Span::all_of(reading.nodes)),
      launch_node_(reading.text(ROSTER_FACT_LAUNCH_NODE)) {
  if (short_names) shorten_names();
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

  renamed_ = std::make_unique<NodeTable>();
  for (std::uint32_t node = 0; node < job.size(); ++node)
    renamed_->add(shortened(all[node]), job.slots(node));
  renamed_->max_slots = job.max_slots;
  renamed_->turns = job.turns;
  if (launch_node_) launch_node_ = std::string(shortened(*launch_node_));
}

void Allocation::take_part(const std::string& parts_text, const NodeCapacity& capacity) {
  parts_text_ = parts_text;
  for (const Part& part : parse_parts(parts_text)) {
    // Every part may run on a host that is no node.
    unlisted_cuts_.push_back({part.count, part.count, part.first, part.last + 1});
    unlisted_share_ = unlisted_cuts_.back().of(unlisted_share_);
    if (!whole().empty()) span_ = cut_part(whole(), span_, part, capacity);
  }
  if (whole().empty()) {
    span_.first_share = unlisted_share_;
  } else {
    shown_ = nodes_in(whole(), span_);
  }
}

void Allocation::show_step(const Reading& step, Position here_in_step) {
  NodeTable shown;
  std::vector<std::uint32_t> places;
  for (std::uint32_t node = 0; node < step.nodes.size(); ++node) {
    const Position place = reading_->nodes.names().find(step.nodes.name(node));
    if (!place) fail("the step's node ", step.nodes.name(node), " is not one of the job's");
    shown.add(whole().name(places.emplace_back(*place)), step.nodes.slots(node));
  }
  shown.turns = step.nodes.turns;
  shown_ = std::move(shown);
  step_nodes_ = std::move(places);
  step_ = &step;
  here_in_step_ = here_in_step;
}

Position Allocation::here() const {
  if (step_ != nullptr) return here_in_step_;
  const Position node = whereabouts_.here;
  return node && span_.has(*node) ? Position(*node - span_.first_node) : std::nullopt;
}

bool Allocation::is_cut() const {
  return !whole().empty() && (span_.end_node - span_.first_node < whole().size() ||
                              !span_.first_share.whole() || !span_.last_share.whole());
}

Share Allocation::share_here() const {
  if (whereabouts_.here) return span_.share(*whereabouts_.here);
  return is_readers_unlisted_host() ? unlisted_share_ : Share();
}

std::vector<Cut> Allocation::cuts_here() const {
  return whereabouts_.here ? span_.cuts(*whereabouts_.here) : unlisted_cuts_;
}

std::string Allocation::spelling(const std::string& name) const {
  const Position node = renamed_ ? reading_->nodes.names().find(name) : std::nullopt;
  return node ? std::string(renamed_->name(*node)) : name;
}

}  // namespace roster
