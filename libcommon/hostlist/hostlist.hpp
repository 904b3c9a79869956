// Host names in order, repeats and all, in one flat buffer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace roster {

class HostList {
 public:
  class Iterator {
   public:
    Iterator(const HostList& list, std::size_t index) : list_(&list), index_(index) {}
    std::string_view operator*() const { return (*list_)[index_]; }
    void operator++() { ++index_; }
    bool operator==(const Iterator&) const = default;

   private:
    const HostList* list_;
    std::size_t index_;
  };

  std::size_t size() const { return starts_.size(); }
  bool empty() const { return starts_.empty(); }
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

  std::string_view operator[](std::size_t index) const {
    const std::size_t end = index + 1 < size() ? starts_[index + 1] : used_;
    return {bytes_.data() + starts_[index], end - starts_[index] - 1};
  }

  // Every name, each followed by a newline.
  std::string_view lines() const { return {bytes_.data(), used_}; }

  // Refuses a bad name, and one name more than the limit.
  void push(std::string_view name);

  // For a name that is known to be good. Returns the stored copy, which the caller may patch.
  char* push_checked(std::string_view name) {
    if (bytes_.size() - used_ <= name.size() || starts_.size() == starts_.capacity()) {
      reserve_more(1, name.size() + 1);
    }
    char* copy = bytes_.data() + used_;
    name.copy(copy, name.size());
    copy[name.size()] = '\n';
    starts_.push_back(static_cast<std::uint32_t>(used_));
    used_ += name.size() + 1;
    return copy;
  }

  // Makes room, or refuses to pass the limit on hosts.
  void reserve_more(std::size_t names, std::size_t bytes);

  bool operator==(const HostList& other) const { return lines() == other.lines(); }

 private:
  std::string bytes_;
  std::size_t used_ = 0;
  // The limits on names and their length keep every start below 2^32.
  std::vector<std::uint32_t> starts_;
};

[[noreturn]] void refuse_too_many_hosts();

}  // namespace roster
