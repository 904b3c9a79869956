#include "hostlist/index.hpp"

#include <algorithm>
#include <bit>

#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

// Shorter names first, so that n9 comes before n10.
[[gnu::always_inline]] inline bool precedes(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return a.size() < b.size();
  const std::size_t last = a.size() - 1;
  return equal_short({a.data(), last}, {b.data(), last}) ? a[last] < b[last] : a < b;
}

}  // namespace

Position find_by_label(const HostList& names, std::string_view host) {
  const std::string_view label = first_label(host);
  if (label.empty()) return std::nullopt;
  Position found;
  for (std::uint32_t i = 0; i < names.size(); ++i) {
    const std::string_view name = names[i];
    const bool may_match =
        name.size() >= label.size() && lower(name[label.size() - 1]) == lower(label.back());
    if (!may_match || !equal_ignoring_case(first_label(name), label)) continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

bool ascends(const HostList& names) {
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (!precedes(names[i - 1], names[i])) return false;
  }
  return true;
}

NameIndex::NameIndex(const HostList& hosts) {
  reserve(hosts.size());
  for (std::uint32_t i = 0; i < hosts.size(); ++i) insert(hosts, hosts[i], i);
}

std::size_t NameIndex::probe(const HostList& hosts, std::string_view name,
                             std::uint32_t hash) const {
  const std::size_t mask = cells_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Cell& cell = cells_[at];
    if (cell.position_plus_one == 0) return at;
    if (cell.hash == hash && equal_short(hosts[cell.position_plus_one - 1], name)) return at;
  }
}

Position NameIndex::find(const HostList& hosts, std::string_view name) const {
  if (cells_.empty()) return std::nullopt;
  const Cell& cell = cells_[probe(hosts, name, hash_of(name))];
  return cell.position_plus_one == 0 ? Position() : cell.position_plus_one - 1;
}

std::uint32_t NameIndex::insert(const HostList& hosts, std::string_view name,
                                std::uint32_t position) {
  reserve(count_ + 1);
  const std::uint32_t hash = hash_of(name);
  Cell& cell = cells_[probe(hosts, name, hash)];
  if (cell.position_plus_one == 0) {
    cell = {hash, position + 1};
    ++count_;
  }
  return cell.position_plus_one - 1;
}

void NameIndex::reserve(std::size_t names) {
  const std::size_t wanted = names + names / 4 + 1;
  if (wanted <= cells_.size()) return;
  std::vector<Cell> cells(std::bit_ceil(wanted));
  const std::size_t mask = cells.size() - 1;
  for (const Cell& cell : cells_) {
    if (cell.position_plus_one == 0) continue;
    std::size_t at = cell.hash & mask;
    while (cells[at].position_plus_one != 0) at = (at + 1) & mask;
    cells[at] = cell;
  }
  cells_ = std::move(cells);
}

std::uint32_t NameSet::intern(std::string_view name) {
  const auto end = static_cast<std::uint32_t>(size());
  const bool in_order =
      !index_ && latest_ + 1 >= end && (end == 0 || precedes(list_[end - 1], name));
  if (!in_order) return intern_out_of_order(name);
  list_.push(name);
  return latest_ = end;
}

std::uint32_t NameSet::intern_out_of_order(std::string_view name) {
  const auto end = static_cast<std::uint32_t>(size());
  // A cyclic list comes back to its hosts in their first order.
  const std::uint32_t following = latest_ + 1 < end ? latest_ + 1 : 0;
  if (equal_short(list_[following], name)) return latest_ = following;
  if (equal_short(list_[latest_], name)) return latest_;

  check_name(name);
  if (!index_) index_.emplace(list_);
  latest_ = index_->insert(list_, name, end);
  if (latest_ == end) list_.push_trusted(name);
  return latest_;
}

Position NameSet::find(std::string_view name) const {
  if (index_) return index_->find(list_, name);
  std::size_t low = 0;
  for (std::size_t high = size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (precedes(list_[middle], name)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < size() && list_[low] == name ? Position(low) : std::nullopt;
}

NameSet set_of(const HostList& names) {
  NameSet set;
  for (const std::string_view name : names) set.intern(name);
  return set;
}

Position HostMatcher::find(const NameSet& names, std::string_view name) {
  if (const Position exact = names.find(name)) return exact;
  // One question is answered sooner by a scan than by building a table.
  if (!std::exchange(scanned_once_, true)) return find_by_label(names.list(), name);
  return look_up_label(names, first_label(name));
}

Position HostMatcher::find_same(const NameSet& names, std::string_view name) {
  const Position found = find(names, name);
  return found && same_host(names[*found], name) ? found : std::nullopt;
}

Position HostMatcher::look_up_label(const NameSet& names, std::string_view label) {
  for (; labelled_ < names.size(); ++labelled_) {
    // Room first, so that a failure leaves the two in step.
    if (owners_.size() == owners_.capacity()) owners_.reserve(2 * owners_.size() + 1);
    const std::uint32_t at = labels_.intern(lowered(first_label(names[labelled_])));
    if (at < owners_.size()) {
      owners_[at].reset();
    } else {
      owners_.emplace_back(labelled_);
    }
  }
  const Position at = labels_.find(lowered(label));
  return at ? owners_[*at] : std::nullopt;
}

}  // namespace roster
