#include "placement/context.hpp"

#include <algorithm>

#include "hostlist/hostfile.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

Policy parse_policy(std::string_view text) {
  const std::string word = lowered(text);
  if (word == "slot") return {Policy::Kind::slot};
  if (word == "node") return {Policy::Kind::node};
  if (word == "seq") return {Policy::Kind::seq};
  const auto parts = split(word, ":");
  if (parts.size() == 3 && parts[0] == "ppr" && parts[2] == "node") {
    return {Policy::Kind::ppr, parse_integer(parts[1], 1)};
  }
  fail("expected slot, node, seq or ppr:N:node, found ", excerpt(text));
}

bool parse_choice(std::string_view text, std::string_view no, std::string_view yes) {
  if (equal_ignoring_case(text, yes)) return true;
  if (equal_ignoring_case(text, no)) return false;
  fail("expected ", no, " or ", yes, ", found ", excerpt(text));
}

// Gathers mentions of hosts, which may have to be among those of an enclosing list.
class Selection {
 public:
  Selection() = default;
  Selection(const NodeTable& outer, Position here, const char* outer_name)
      : outer_(&outer), here_(here), outer_name_(outer_name) {}

  void add(const Mention& mention) {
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

  NodeTable finish(Warnings& warnings) && {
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
    return std::move(hosts_);
  }

 private:
  struct Origin {
    std::uint32_t node;
    bool counted;
  };

  Position find_in_outer(std::string_view name) {
    if (const Position known = matcher_.find(outer_->names(), name)) return known;
    if (name != "localhost" || !here_) fail(excerpt(name), " is not in ", outer_name_);
    return here_;
  }

  const NodeTable* outer_ = nullptr;  // without one, any host may be named
  Position here_;
  const char* outer_name_ = "";
  HostMatcher matcher_;
  NodeTable hosts_;
  std::vector<Origin> origins_;
};

NodeTable select(Selection selection, Warnings& warnings, const auto& read) {
  read([&](const Mention& mention) { selection.add(mention); });
  return std::move(selection).finish(warnings);
}

}  // namespace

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
      bind = parse_choice(value, "none", "core");
    } else if (option == "oversubscribe") {
      oversubscribe = parse_choice(value, "false", "true");
    } else {
      fail("a context has no such option");
    }
  } catch (const Error& error) {
    fail<UsageError>("--", printable(option, 40), ": ", error.what());
  }
}

NodeTable select_hosts(const Context& context, const Pool& pool, Warnings& warnings) {
  if (!context.hostfile && !context.hosts) return pool.nodes();
  const Selection of_pool =
      pool.is_job ? Selection(pool.nodes(), pool.here, "the job") : Selection();
  const auto read_option = [&](const MentionVisitor& visit) {
    within("--host", [&] { read_host_option(*context.hosts, visit); });
  };
  if (!context.hostfile) return select(of_pool, warnings, read_option);

  NodeTable from_file =
      select(of_pool, warnings, [&, &path = *context.hostfile](const MentionVisitor& visit) {
        read_host_file(*pool.open(path), path, visit);
      });
  if (!context.hosts) return from_file;
  // As for mpirun, --host then picks from the file.
  return select(Selection(from_file, std::nullopt, "the host file"), warnings, read_option);
}

}  // namespace roster
