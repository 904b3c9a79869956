#include "placement/context.hpp"

#include <algorithm>

#include "hostlist/hostfile.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

std::optional<BindTo> find_place(std::string_view word) {
  if (word == "socket" || word == "package") return BindTo::socket;
  return word == "numa" ? std::optional(BindTo::numa) : std::nullopt;
}

Policy parse_policy(std::string_view text) {
  using enum Policy::Kind;
  const std::string lower_case = lowered(text);
  auto parts = split(lower_case, ":");
  Count cores;
  if (parts.size() > 1 && parts.back().starts_with("pe=")) {
    cores = within("PE", [&] { return parse_integer(parts.back().substr(3), 1); });
    parts.pop_back();
  }
  const std::string word = join(parts, ":");
  for (const auto& [name, kind] : {std::pair{"slot", slot}, {"node", node}, {"seq", seq}}) {
    if (word == name) return {.kind = kind, .cores_per_rank = cores};
  }
  if (parts.size() == 3 && parts[0] == "ppr" && (parts[2] == "node" || find_place(parts[2])))
    return {ppr, parse_integer(parts[1], 1), find_place(parts[2]).value_or(BindTo::none), cores};
  fail("expected slot, node, seq or ppr:N:node|socket|numa, and then perhaps :PE=N, found ",
       excerpt(text));
}

BindTo parse_bind_to(std::string_view text) {
  const std::string word = lowered(text);
  if (const auto place = find_place(word)) return *place;
  if (word != "none" && word != "core")
    fail("expected none, core, socket or numa, found ", excerpt(text));
  return word == "core" ? BindTo::core : BindTo::none;
}

bool parse_choice(std::string_view text, std::string_view no, std::string_view yes) {
  if (equal_ignoring_case(text, yes)) return true;
  if (equal_ignoring_case(text, no)) return false;
  fail("expected ", no, " or ", yes, ", found ", excerpt(text));
}

// Gathers mentions of hosts, which may have to be among those of an enclosing list.
class Selection {
 public:
  // With no `outer`, any host may be named.
  Selection(const Pool& pool, const NodeTable* outer, HostMatcher& matcher, const char* outer_name)
      : pool_(pool), outer_(outer), matcher_(matcher), outer_name_(outer_name) {}

  void add(Mention mention) {
    if (mention.name.starts_with('+')) mention.name = relative_name(mention.name);
    are_ranks_ = mention.is_rank;
    const Position known = outer_ != nullptr ? find_in_outer(mention.name) : std::nullopt;
    const std::uint32_t node =
        hosts_.add(known ? outer_->name(*known) : mention.name, mention.slots);
    if (mention.max_slots) {
      hosts_.max_slots.set(node, hosts_.max_slots[node].value_or(0) + *mention.max_slots);
    }
    if (!known) return;
    if (node == origins_.size()) {
      origins_.push_back({*known, mention.counted});
    } else {
      origins_[node].counted = true;
    }
  }

  Hosts finish(Warnings& warnings) && {
    bool warned = false;
    for (std::uint32_t node = 0; node < origins_.size(); ++node) {
      const auto [outer, counted] = origins_[node];
      const std::int64_t offered = outer_->slots(outer);
      if (counted && hosts_.slots(node) > offered && !std::exchange(warned, true)) {
        warnings.push_back(cat(hosts_.name(node), " is listed with ", hosts_.slots(node),
                               " slots but has ", offered, " in ", outer_name_,
                               "; no host gets more than it has there"));
      }
      hosts_.set_slots(node, counted ? std::min(hosts_.slots(node), offered) : offered);
      if (const Count most = outer_->max_slots[outer]) {
        hosts_.max_slots.set(node, std::min(*most, hosts_.max_slots[node].value_or(*most)));
      }
    }
    return {std::move(hosts_), are_ranks_};
  }

 private:
  struct Origin {
    std::uint32_t node;
    bool counted;
  };

  std::string_view relative_name(std::string_view name) const {
    const NodeTable& nodes = pool_.nodes();
    const std::int64_t index = *relative_node(name);
    if (index >= std::ssize(nodes))
      fail("there is no ", name, " among the job's ", nodes.size(), " nodes, which count from +n0");
    return nodes.name(index);
  }

  Position find_in_outer(std::string_view name) {
    if (const Position known = matcher_.find_same(outer_->names(), name)) return known;
    const Position own = name == "localhost" && pool_.here
                             ? outer_->names().find(pool_.nodes().name(*pool_.here))
                             : std::nullopt;
    if (own) return own;
    check_no_count(name);
    fail(excerpt(name), " is not in ", outer_name_);
  }

  const Pool& pool_;
  const NodeTable* outer_;
  HostMatcher& matcher_;
  const char* outer_name_;
  bool are_ranks_ = false;
  NodeTable hosts_;
  std::vector<Origin> origins_;
};

Hosts select(Selection& selection, Warnings& warnings, const auto& read) {
  read([&](const Mention& mention) { selection.add(mention); });
  return std::move(selection).finish(warnings);
}

}  // namespace

void refuse_value(std::string_view option, const char* why) {
  // The user may have typed either name.
  const char* letter = "";
  if (option == "np") letter = "-n/";
  if (option == "cores-per-task") letter = "-c/";
  fail<UsageError>(letter, "--", printable(option, 40), ": ", why);
}

void Context::set(std::string_view option, std::string_view value) {
  try {
    if (option == "np") {
      ranks = parse_integer(value, 1);
    } else if (option == "hostfile") {
      hostfile = value;
    } else if (option == "host") {
      hosts = hosts ? cat(*hosts, ',', value) : std::string(value);
    } else if (option == "map-by") {
      policy = parse_policy(value);
    } else if (option == "bind-to") {
      bind = parse_bind_to(value);
    } else if (option == "oversubscribe") {
      oversubscribe = parse_choice(value, "false", "true");
    } else {
      fail("a context has no such option");
    }
  } catch (const Error& error) {
    refuse_value(option, error.what());
  }
}

Hosts select_hosts(const Context& context, const Pool& pool, Warnings& warnings) {
  if (!context.hostfile && !context.hosts) return {pool.nodes()};
  Selection of_pool(pool, pool.is_job ? &pool.nodes() : nullptr, pool.matcher, "the job");
  const auto read_option = [&](const MentionVisitor& visit) {
    within("--host", [&] { read_host_option(*context.hosts, visit); });
  };
  if (!context.hostfile) return select(of_pool, warnings, read_option);

  Hosts from_file =
      select(of_pool, warnings, [&, &path = *context.hostfile](const MentionVisitor& visit) {
        read_host_file(*pool.open(path), path, visit);
      });
  if (!context.hosts) return from_file;
  // As for mpirun, --host then picks from the file.
  HostMatcher matcher;
  Selection of_file(pool, &from_file.table, matcher, "the host file");
  return select(of_file, warnings, read_option);
}

}  // namespace roster
