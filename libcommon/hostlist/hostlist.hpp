// Host names in order, repeats and all, in one flat buffer.
#pragma once

#include <cstdint>
#include <string_view>

#include "hostlist/buffer.hpp"
#include "hostlist/name.hpp"
#include "text/bytes.hpp"
#include "text/limits.hpp"

namespace roster {

[[noreturn]] void refuse_too_many_hosts();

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

  // Adds names that are known to be good, which the caller writes in place.
  class Appender {
   public:
    // For at most `names` names of at most `longest` bytes each.
    Appender(HostList& list, std::size_t names, std::size_t longest) : list_(list) {
      if (list.size() + names > max_nodes) refuse_too_many_hosts();
      start_ = list.starts_.room_for(names);
      next_ = list.bytes_.room_for(names * (longest + 1));
      first_ = list.bytes_.data();
    }
    Appender(const Appender&) = delete;
    Appender& operator=(const Appender&) = delete;
    ~Appender() {
      list_.starts_.end_at(start_);
      list_.bytes_.end_at(next_);
    }

    char* begin_name() const { return next_; }
    void end_name(char* end) {
      *start_++ = static_cast<std::uint32_t>(next_ - first_);
      *end = '\n';
      next_ = end + 1;
    }

   private:
    HostList& list_;
    std::uint32_t* start_ = nullptr;
    char* next_ = nullptr;
    const char* first_ = nullptr;
  };

  std::size_t size() const { return starts_.size(); }
  bool empty() const { return size() == 0; }
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

  std::string_view operator[](std::size_t index) const {
    const std::size_t end = index + 1 < size() ? starts_[index + 1] : bytes_.size();
    return {bytes_.data() + starts_[index], end - starts_[index] - 1};
  }

  // Every name, each followed by a newline.
  std::string_view lines() const { return {bytes_.data(), bytes_.size()}; }

  // Refuses a bad name, and one name more than the limit.
  void push(std::string_view name) {
    check_name(name);
    push_trusted(name);
  }

  // For a name that is known to be good, and is not one of this list's own.
  [[gnu::always_inline]] void push_trusted(std::string_view name) {
    Appender one(*this, 1, name.size());
    one.end_name(copy_short(one.begin_name(), name));
  }

  bool operator==(const HostList& other) const { return lines() == other.lines(); }

 private:
  Buffer<char> bytes_;
  // The limits on names and their length keep every start below 2^32.
  Buffer<std::uint32_t> starts_;
};

}  // namespace roster
