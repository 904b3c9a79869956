#include "placement/seating.hpp"

#include <set>

#include "rankmap/map.hpp"
#include "seats/plan.hpp"
#include "text/error.hpp"

namespace roster {
namespace {

Level level_of(BindTo place) { return place == BindTo::socket ? &Core::package : &Core::domain; }

const char* name_of(BindTo place) { return place == BindTo::socket ? "socket" : "NUMA domain"; }

// One after another, as many as fit.
std::vector<Cores> packed(const Cores& cores, std::int64_t first, std::int64_t size) {
  std::vector<Cores> runs;
  for (; first + size <= std::ssize(cores); first += size)
    runs.emplace_back(cores.begin() + first, cores.begin() + first + size);
  return runs;
}

std::int64_t fewest_cores(const std::vector<Cores>& places) {
  return std::ssize(std::ranges::min(places, {}, &Cores::size));
}

constexpr const char* all_alike = " (every node is taken to be like this one)";

}  // namespace

const NodeModel& Seating::model() { return model_ ? *model_ : model_.emplace(read_model_()); }

std::vector<Cores> Seating::split_at(BindTo place) {
  if (!model().has_domains)
    fail("the capture tells of no ", name_of(place), "; add --mca topology FILE");
  return split_by(model().cores, level_of(place));
}

Shape Seating::enter(const Policy& policy, std::optional<BindTo> bind_to) {
  if (policy.cores_per_rank && bind_to == BindTo::none)
    fail<UsageError>("PE=", *policy.cores_per_rank, " binds, so it cannot go with --bind-to none");
  Shape shape{bind_to.value_or(policy.cores_per_rank ? BindTo::core : BindTo::none)};
  if (shape.bind_to == BindTo::none) return shape;
  shape.cores = policy.cores_per_rank.value_or(model().cores_per_rank);
  shape.on_each = policy.on_each;
  const bool in_places = shape.on_each != BindTo::none;
  shape.each = in_places ? policy.each : 0;

  const std::int64_t room =
      in_places ? fewest_cores(split_at(shape.on_each)) : std::ssize(model().cores);
  if (shape.cores > room) {
    fail("cannot bind a rank to ", shape.cores, " cores, since a ",
         in_places ? name_of(shape.on_each) : "node", " has ", room, all_alike);
  }
  if (!first_bound_) first_bound_ = shape;
  is_mixed_ |= shape != first_bound_;
  if (is_mixed_ && (in_places || first_bound_->on_each != BindTo::none))
    fail("with ppr:N:socket or ppr:N:numa, all contexts that bind need the same options");
  return shape;
}

std::int64_t Seating::ranks_per_node(const Policy& ppr) {
  if (ppr.on_each == BindTo::none) return ppr.each;
  return std::min(ppr.each * std::ssize(split_at(ppr.on_each)), max_ranks);
}

// In the cursor's units.
std::int64_t Seating::capacity(const Shape& shape) {
  if (is_mixed_) return std::ssize(model().cores);
  if (shape.on_each == BindTo::none) return std::ssize(model().cores) / shape.cores;
  const auto places = split_at(shape.on_each);
  return fewest_cores(places) / shape.cores / shape.each * shape.each * std::ssize(places);
}

std::int64_t Seating::seats_left(const Shape& shape, std::int64_t cursor) {
  return std::max<std::int64_t>(capacity(shape) - cursor, 0) / step(shape);
}

// So many in the first place, so many in the next, and round again.
std::vector<Cores> Seating::seats_in_each_place(const Shape& shape) {
  const auto places = split_at(shape.on_each);
  check_task_count(shape.each * std::ssize(places));
  std::vector<std::vector<Cores>> runs;
  runs.reserve(places.size());
  for (const Cores& place : places)
    runs.push_back(cut_into_runs(place, std::ssize(place) / shape.cores, shape.cores));
  const std::int64_t count = std::max(capacity(shape), shape.each * std::ssize(places));
  std::vector<Cores> seats;
  for (std::int64_t first = 0; std::ssize(seats) < count; first += shape.each) {
    for (const auto& of_place : runs) {
      for (std::int64_t k = 0; k < shape.each; ++k)
        seats.push_back(of_place[(first + k) % of_place.size()]);
    }
  }
  return seats;
}

// Only the last ones, made of what the domains have left, straddle two.
std::vector<Cores> Seating::seats_within_domains(std::int64_t size) {
  if (size == 1) return packed(model().cores, 0, 1);
  std::vector<Cores> seats;
  CpuSet taken;
  for (const Cores& domain : split_by(model().cores, &Core::domain)) {
    for (Cores& run : cut_into_runs(domain, std::ssize(domain) / size, size)) {
      taken |= set_of(threads_of(run));
      seats.push_back(std::move(run));
    }
  }
  Cores rest = model().cores;
  std::erase_if(rest, [&](const Core& core) { return taken[core.threads.front()]; });
  for (Cores& run : packed(rest, 0, size)) seats.push_back(std::move(run));
  return seats;
}

void Seating::add_table(const std::vector<Cores>& seats, BindTo bind_to) {
  if (std::ssize(cpu_lists_) + std::ssize(seats) > max_texts)
    fail("more CPU lists than the limit of ", max_texts);
  const auto places = bind_to == BindTo::core ? std::vector<Cores>() : split_at(bind_to);
  for (Cores seat : seats) {
    std::set<std::size_t> touched;
    for (const Core& core : seat) touched.insert(core.*level_of(bind_to));
    for (const Cores& place : places) {
      if (touched.contains(place.front().*level_of(bind_to)))
        seat.insert(seat.end(), place.begin(), place.end());
    }
    cpu_lists_.push_back(format_ids(threads_of(seat)));
  }
}

std::int32_t Seating::seat_at(const Shape& shape, std::int64_t cursor) {
  if (shape.bind_to == BindTo::none) return unbound;
  const std::int64_t first_core = cursor % step(shape);
  const auto [table, is_new] = tables_.try_emplace({shape, first_core}, cpu_lists_.size());
  if (is_new && is_mixed_) {
    add_table(packed(model().cores, first_core, shape.cores), shape.bind_to);
  } else if (is_new) {
    add_table(shape.each > 0 ? seats_in_each_place(shape) : seats_within_domains(shape.cores),
              shape.bind_to);
  }
  return static_cast<std::int32_t>(std::min(table->second + cursor / step(shape), max_ranks));
}

void Seating::check(const Shape& shape, std::int64_t cursor, bool oversubscribe) {
  if (shape.bind_to == BindTo::none || cursor <= capacity(shape)) return;
  const std::size_t cores = model().cores.size();
  if (is_mixed_) {
    fail("the ranks on a node need ", cursor, " of its ", cores, " cores", all_alike,
         ", and ranks that are bound in different ways cannot share any");
  }
  if (oversubscribe) return;
  fail("cannot bind ", cursor, " ranks", shape.cores > 1 ? cat(" of ", shape.cores, " cores") : "",
       " on a node to its ", cores, " cores", all_alike, "; add --oversubscribe to share cores");
}

}  // namespace roster
