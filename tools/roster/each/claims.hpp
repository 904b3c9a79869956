// The nodes' agreement on who runs which lines. It is a chain of numbered symbolic links, each of
// which says what is left, and only one node can make the next.
#pragma once

#include "files.hpp"

namespace roster::command {

// The lines of a run's list from `first` up to `end`.
struct Range {
  std::int64_t offset = 0;  // of the first, in bytes
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
};

struct Unclaimed {
  Range next;
  // If `next` was given back, the link that tells the lines to take after it; otherwise 0.
  std::int64_t after = 0;
  // How many nodes may yet give lines back.
  std::int64_t holders = 0;
};

// As far as a node has read it. Links count from 1.
struct Chain {
  std::int64_t links = 0;
  Unclaimed left;
};

class Claims {
 public:
  // No other process of the run has the name `author`.
  Claims(EventLoop& loop, const std::string& work, std::string author);

  // After this, `chain.left.next` is empty only if no line is left.
  void catch_up(Chain& chain) const;
  // 0, EEXIST if another node came first, or the errno of a full disk.
  int extend(Chain& chain, const Unclaimed& left) const;
  // Has NFS forget that a link was missing.
  void refresh() const;

 private:
  std::string path_of(std::int64_t link) const;
  Text read(std::int64_t link) const;
  std::string read_existing(std::int64_t link) const;

  EventLoop& loop_;
  std::string directory_;
  std::string author_;
};

}  // namespace roster::command
