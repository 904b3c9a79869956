// Finding names in a list.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hostlist/hostlist.hpp"

namespace roster {

using Position = std::optional<std::uint32_t>;

// The only name that shares the first label of `host`, in either case.
Position find_by_label(const HostList& names, std::string_view host);

// Whether each name comes after the one before, so that none is a repeat.
bool ascends(const HostList& names);

// A hash table of positions in a list, which each call is given so that the list may move.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(const HostList& hosts);

  // The first position of `name`.
  Position find(const HostList& hosts, std::string_view name) const;

  // The position known for `name`, which becomes `position` if there is none.
  std::uint32_t insert(const HostList& hosts, std::string_view name, std::uint32_t position);

 private:
  struct Cell {
    std::uint32_t hash = 0;
    std::uint32_t position_plus_one = 0;
  };

  std::size_t probe(const HostList& hosts, std::string_view name, std::uint32_t hash) const;
  void reserve(std::size_t names);

  std::vector<Cell> cells_;
  std::size_t count_ = 0;
};

// Names, each once, in first-seen order.
class NameSet {
 public:
  // The position of `name`, which is added at the end if it is new. Refuses a bad name.
  std::uint32_t intern(std::string_view name);

  Position find(std::string_view name) const;

  std::size_t size() const { return list_.size(); }
  std::string_view operator[](std::size_t index) const { return list_[index]; }
  const HostList& list() const { return list_; }

 private:
  std::uint32_t intern_out_of_order(std::string_view name);

  HostList list_;
  // Not built while the names ascend, as a scheduler's usually do: none can be a repeat.
  std::optional<NameIndex> index_;
  std::uint32_t latest_ = 0;
};

NameSet set_of(const HostList& names);

// Finds a host however it is spelt: by its exact name, else by a first label that only one
// name has, in either case. Names may be added to the set between calls.
class HostMatcher {
 public:
  Position find(const NameSet& names, std::string_view name);
  // The same, but never a host in another domain, which may be another host.
  Position find_same(const NameSet& names, std::string_view name);

 private:
  Position look_up_label(const NameSet& names, std::string_view label);

  bool scanned_once_ = false;
  std::size_t labelled_ = 0;
  NameSet labels_;
  std::vector<Position> owners_;  // none where several names share the label
};

}  // namespace roster
