// A child that is forked while another thread is inside hwloc, the dynamic loader or the unwinder
// inherits their locks, and hangs or aborts at its first use of them. So fork() waits until no
// other thread is at work in this library.
#pragma once

namespace roster {

// For the length of a call of the C API.
class DelayForks {
 public:
  DelayForks();
  DelayForks(const DelayForks&) = delete;
  DelayForks& operator=(const DelayForks&) = delete;
  ~DelayForks();

 private:
  bool is_outermost_;
};

// Inside such a call, for a wait that may be long, or for the caller's own code.
class AllowForks {
 public:
  AllowForks();
  AllowForks(const AllowForks&) = delete;
  AllowForks& operator=(const AllowForks&) = delete;
  ~AllowForks();

 private:
  bool was_delaying_;
};

}  // namespace roster
