#include "placement/place.hpp"

#include <algorithm>
#include <numeric>

#include "text/error.hpp"
#include "text/limits.hpp"

namespace roster {
namespace {

using Counts = std::vector<std::int32_t>;  // one for each host of a context

// Up to here uneven rounds are written out, which keeps a packed map in its first format.
constexpr std::int32_t most_plain_rounds = 256;

std::int64_t sum(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::int64_t{});
}

// Takes `ranks` from the hosts' room, each host's whole room before the next.
Counts fill_in_order(Counts room, std::int64_t ranks) {
  for (std::int32_t& count : room) {
    count = static_cast<std::int32_t>(std::min<std::int64_t>(count, ranks));
    ranks -= count;
  }
  return room;
}

// Takes `ranks` from the hosts' room, one from each in turn.
Counts deal_evenly(Counts room, std::int64_t ranks) {
  if (ranks >= sum(room)) return room;
  const auto dealt_in = [&](std::int64_t rounds) {
    std::int64_t dealt = 0;
    for (const std::int64_t count : room) dealt += std::min(count, rounds);
    return dealt;
  };
  std::int64_t rounds = 0;
  for (std::int64_t high = ranks; rounds < high;) {
    const std::int64_t middle = (rounds + high + 1) / 2;
    if (dealt_in(middle) <= ranks) {
      rounds = middle;
    } else {
      high = middle - 1;
    }
  }
  std::int64_t odd = ranks - dealt_in(rounds);
  for (std::int32_t& count : room) {
    if (count > rounds) count = static_cast<std::int32_t>(rounds + (odd-- > 0 ? 1 : 0));
  }
  return room;
}

// The nodes that the contexts share, and the ranks placed so far.
class Board {
 public:
  struct Node {
    std::int32_t slots = 0;
    std::int32_t others = 0;
    std::int32_t used = 0;
    std::int32_t further_steps = 0;  // of ranks that move the cursor by more than one

    std::int64_t cursor() const { return std::int64_t{used} + others + further_steps; }
  };

  Board(const Pool& pool, Seating& seats) : seating(seats), pool_(pool) {}

  // Returns the node of each host, and takes the hosts' names.
  std::vector<std::uint32_t> enter(NodeTable& hosts) {
    std::vector<std::uint32_t> ids(hosts.size());
    if (nodes.empty()) {
      names = hosts.take_names();
      std::iota(ids.begin(), ids.end(), 0);
    } else {
      for (std::size_t host = 0; host < ids.size(); ++host)
        ids[host] = names.intern(hosts.name(host));
    }
    nodes.resize(names.size());
    for (std::size_t host = 0; host < ids.size(); ++host) {
      Node& node = nodes[ids[host]];
      node.slots = std::max(node.slots, static_cast<std::int32_t>(hosts.slots(host)));
      const Position known =
          pool_.taken.empty() ? std::nullopt : pool_.nodes().names().find(names[ids[host]]);
      if (known) node.others = static_cast<std::int32_t>(pool_.taken[*known].value_or(0));
    }
    return ids;
  }

  // The few of the pool's hosts that so many ranks can reach, so that a context need not go
  // through them all. Nothing unless an earlier context had the whole pool, and the ranks fit.
  std::optional<NodeTable> window(Policy policy, Count ranks) {
    if (pool_ids.empty() || !ranks || policy.kind == Policy::Kind::seq || policy.cores_per_rank)
      return std::nullopt;
    const NodeTable& all = pool_.nodes();
    const auto free_on = [&](std::size_t host) {
      return all.slots(host) - nodes[pool_ids[host]].used - nodes[pool_ids[host]].others;
    };
    while (first_free_ < all.size() && free_on(first_free_) <= 0) ++first_free_;
    const bool any_host = policy.kind == Policy::Kind::ppr;
    NodeTable hosts;
    std::int64_t free = 0;
    for (std::size_t host = any_host ? 0 : first_free_;
         host < all.size() && std::ssize(hosts) < *ranks; ++host) {
      if (!any_host && free_on(host) <= 0) continue;
      hosts.max_slots.set(hosts.add(all.name(host), all.slots(host)), all.max_slots[host]);
      free += free_on(host);
    }
    return any_host || free >= *ranks ? std::optional(std::move(hosts)) : std::nullopt;
  }

  NameSet names;
  std::vector<Node> nodes;
  std::vector<std::uint32_t>
      pool_ids;  // the node of each of the pool's hosts, once all are entered
  BlockBuilder blocks;
  Seating& seating;

 private:
  std::size_t first_free_ = 0;
  const Pool& pool_;
};

// Places one context whose options are all settled.
class Placer {
 public:
  Placer(Board& board, NodeTable hosts, std::int32_t index, const Shape& shape, bool oversubscribe)
      : board_(board),
        hosts_(std::move(hosts)),
        ids_(board.enter(hosts_)),
        index_(index),
        shape_(shape),
        oversubscribe_(oversubscribe) {}

  void place(Policy policy, Count wanted) {
    if (policy.kind == Policy::Kind::ppr) {
      place_per_node(policy, wanted);
      return;
    }
    Counts free = room([&](std::size_t host) { return hosts_.slots(host); });
    for (std::size_t host = 0; policy.cores_per_rank && host < free.size(); ++host) {
      free[host] = static_cast<std::int32_t>(std::min<std::int64_t>(
          free[host], board_.seating.seats_left(shape_, node(host).cursor())));
    }
    const std::int64_t slots = sum(free);
    const std::int64_t ranks = wanted.value_or(slots);
    if (ranks == 0) fail("no slot is free; give -n N and --oversubscribe");
    if (ranks > slots && !oversubscribe_) {
      fail(ranks, " ranks do not fit the ", slots, " free slots",
           policy.cores_per_rank ? cat(" of ", shape_.cores, " cores") : "",
           "; ask for fewer, or add --oversubscribe");
    }
    const std::int64_t fitting = std::min(ranks, slots);
    const Counts extra = share_out_extra(free, ranks - fitting);
    if (policy.kind == Policy::Kind::slot) {
      Counts counts = fill_in_order(free, fitting);
      for (std::size_t host = 0; host < extra.size(); ++host) counts[host] += extra[host];
      put_by_slot(counts);
      return;
    }
    if (policy.kind == Policy::Kind::node) {
      put_by_node(deal_evenly(free, fitting));
    } else {
      put_in_turns(free, fitting);
    }
    put_by_node(extra);
  }

  const std::vector<std::uint32_t>& ids() const { return ids_; }

  void check_binding() const { board_.seating.check(shape_, furthest_cursor_, oversubscribe_); }

 private:
  Board::Node& node(std::size_t host) const { return board_.nodes[ids_[host]]; }

  // What each host has left below `limit(host)`.
  Counts room(const auto& limit) const {
    Counts counts(ids_.size());
    for (std::size_t host = 0; host < counts.size(); ++host) {
      const std::int64_t left = limit(host) - node(host).used - node(host).others;
      counts[host] = static_cast<std::int32_t>(std::max<std::int64_t>(left, 0));
    }
    return counts;
  }

  Counts room_to_the_maximum() const {
    return room([&](std::size_t host) { return hosts_.max_slots[host].value_or(max_ranks); });
  }

  Counts share_out_extra(const Counts& free, std::int64_t extra) const {
    if (extra == 0) return {};
    Counts beyond = room_to_the_maximum();
    for (std::size_t host = 0; host < beyond.size(); ++host)
      beyond[host] = std::max(beyond[host] - free[host], 0);
    if (sum(beyond) < extra) {
      fail(sum(free) + extra, " ranks do not fit the ", sum(free) + sum(beyond),
           " that max_slots allows");
    }
    return deal_evenly(std::move(beyond), extra);
  }

  void place_per_node(const Policy& ppr, Count wanted) {
    const std::int64_t each = board_.seating.ranks_per_node(ppr);
    const std::int64_t most = each * std::ssize(ids_);
    const std::int64_t ranks = wanted.value_or(most);
    if (ranks > most)
      fail(ranks, " ranks do not fit the ", most, " that ppr:", ppr.each, " allows");
    const Counts counts =
        fill_in_order(Counts(ids_.size(), static_cast<std::int32_t>(each)), ranks);
    const Counts free = oversubscribe_ ? room_to_the_maximum()
                                       : room([&](auto host) { return hosts_.slots(host); });
    for (std::size_t host = 0; host < counts.size(); ++host) {
      if (counts[host] <= free[host]) continue;
      fail(counts[host], " ranks do not fit the ", free[host], " free slots of ",
           board_.names[ids_[host]],
           oversubscribe_ ? " under max_slots" : "; ask for fewer, or add --oversubscribe");
    }
    put_by_slot(counts);
  }

  Block cell(std::size_t host, std::int32_t ranks) const {
    const Board::Node& on = node(host);
    return {.first_node = static_cast<std::int32_t>(ids_[host]),
            .per_node = ranks,
            .context = index_,
            .first_local_rank = on.used,
            .first_binding = ranks > 0 ? board_.seating.seat_at(shape_, on.cursor()) : unbound};
  }

  void use(std::size_t host, std::int32_t ranks) {
    node(host).used += ranks;
    // Far fewer than that limit are refused in the end.
    node(host).further_steps = static_cast<std::int32_t>(
        std::min(node(host).further_steps + ranks * (board_.seating.step(shape_) - 1), max_ranks));
    if (ranks > 0) furthest_cursor_ = std::max(furthest_cursor_, node(host).cursor());
  }

  void put(std::size_t host, std::int32_t ranks) {
    board_.blocks.add(cell(host, ranks));
    use(host, ranks);
  }

  void put_by_slot(const Counts& counts) {
    for (std::size_t host = 0; host < counts.size(); ++host) put(host, counts[host]);
  }

  // Rounds in which the same hosts take part are alike, so one of them is worked out for all.
  void put_by_node(Counts left) {
    std::vector<std::uint32_t> active(left.size());
    std::iota(active.begin(), active.end(), 0);
    for (;;) {
      std::erase_if(active, [&](std::uint32_t host) { return left[host] == 0; });
      if (active.empty()) return;
      std::int32_t rounds = INT32_MAX;
      BlockBuilder one_round;
      for (const std::uint32_t host : active) {
        rounds = std::min(rounds, left[host]);
        one_round.add(cell(host, 1));
      }
      repeat(std::move(one_round).finish(), rounds);
      for (const std::uint32_t host : active) {
        use(host, rounds);
        left[host] -= rounds;
      }
    }
  }

  void repeat(std::vector<Block> rows, std::int32_t rounds) {
    if (rows.size() == 1) {
      rows[0].rounds = rounds;
      board_.blocks.add(rows[0]);
      return;
    }
    if (rounds > most_plain_rounds) {
      board_.blocks.add_woven(std::move(rows), rounds);
      return;
    }
    for (std::int32_t round = 0; round < rounds; ++round) {
      for (Block& row : rows) {
        board_.blocks.add(row);
        ++row.first_local_rank;
        if (row.first_binding != unbound) ++row.first_binding;
      }
    }
  }

  // Whether the turns go round all hosts, one slot at a time, until none is free.
  bool is_cyclic(const Counts& free) const {
    const auto& runs = hosts_.turns.runs();
    return std::ranges::all_of(
               runs, [&](auto run) { return run.nodes == free.size() && run.slots == 1; }) &&
           std::ranges::all_of(free, [&](auto slots) { return slots <= std::ssize(runs); });
  }

  // Earlier ranks have had the first turns of their hosts. Slots with no turn come last.
  void put_in_turns(Counts free, std::int64_t ranks) {
    Counts spent(free.size());
    for (std::size_t host = 0; host < spent.size(); ++host)
      spent[host] = node(host).used + node(host).others;
    // A cyclic file has millions of turns, which need not be taken one by one.
    if (sum(spent) == 0 && is_cyclic(free)) {
      put_by_node(deal_evenly(std::move(free), ranks));
      return;
    }
    hosts_.turns.for_each([&](std::uint32_t host, std::int64_t slots) {
      const auto skipped = static_cast<std::int32_t>(std::min<std::int64_t>(spent[host], slots));
      const auto taken =
          static_cast<std::int32_t>(std::min<std::int64_t>({slots - skipped, free[host], ranks}));
      put(host, taken);
      spent[host] -= skipped;
      free[host] -= taken;
      return (ranks -= taken) > 0;
    });
    put_by_slot(fill_in_order(std::move(free), ranks));
  }

  Board& board_;
  NodeTable hosts_;
  std::vector<std::uint32_t> ids_;
  std::int32_t index_;
  Shape shape_;
  bool oversubscribe_;
  std::int64_t furthest_cursor_ = 0;
};

void check_contexts(const std::vector<Context>& contexts) {
  if (contexts.empty()) fail<UsageError>("a placement needs a context");
  if (std::ssize(contexts) > max_texts) fail("more contexts than the limit of ", max_texts);
  for (std::size_t i = 0; i + 1 < contexts.size(); ++i) {
    if (!contexts[i].ranks)
      fail<UsageError>("context ", i, " needs -n N: only the last may take every free slot");
  }
}

}  // namespace

Map place(const std::vector<Context>& contexts, const Pool& pool,
          const std::function<NodeModel()>& model, Warnings& warnings) {
  check_contexts(contexts);
  Map map;
  Seating seating(model, map.cpu_lists);
  Board board(pool, seating);
  const Context& first = contexts.front();
  if (pool.keeps_all_nodes && (first.hostfile || first.hosts)) {
    NodeTable all = pool.nodes();
    board.enter(all);
  }
  const auto policy_of = [&](const Context& of) { return of.policy ? of.policy : first.policy; };
  std::vector<Shape> shapes;
  shapes.reserve(contexts.size());
  for (const Context& context : contexts) {
    shapes.push_back(seating.enter(policy_of(context).value_or(Policy()),
                                   context.bind ? context.bind : first.bind));
  }
  for (const Context& context : contexts) {
    const auto index = static_cast<std::int32_t>(map.labels.size());
    const auto place_context = [&] {
      const std::optional<Policy> given = policy_of(context);
      const bool on_pool = !context.hostfile && !context.hosts;
      auto window = on_pool ? board.window(given.value_or(Policy()), context.ranks) : std::nullopt;
      Hosts hosts = window ? Hosts{std::move(*window)} : select_hosts(context, pool, warnings);
      const Policy policy = given.value_or(hosts.are_ranks ? Policy{Policy::Kind::seq} : Policy());
      if (on_pool && policy.kind == Policy::Kind::seq && pool.order_is_used) pool.order_is_used();

      Placer placer(board, std::move(hosts.table), index, shapes[index],
                    context.oversubscribe.value_or(first.oversubscribe.value_or(false)));
      if (on_pool && board.pool_ids.empty() && contexts.size() > 1) board.pool_ids = placer.ids();
      placer.place(policy, context.ranks);
      placer.check_binding();
    };
    contexts.size() > 1 ? within(cat("context ", index), place_context) : place_context();
    map.labels.push_back(context.label);
  }

  Sequence slots;
  Sequence others;
  for (const Board::Node& node : board.nodes) {
    slots.push(node.slots);
    others.push(node.others);
  }
  map.set_nodes(std::move(board.names), std::move(slots));
  map.other_ranks = std::move(others);
  map.blocks = std::move(board.blocks).finish();
  return map;
}

}  // namespace roster
