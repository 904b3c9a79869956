// Deadlines.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace roster {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Deadline = std::optional<Time>;  // nothing for never

inline Time after(double seconds, Time start = Clock::now()) {
  return start +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}
inline double seconds_since(Time start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}
inline bool has_passed(const Deadline& deadline, Time now = Clock::now()) {
  return deadline && now >= *deadline;
}
inline Deadline earlier(const Deadline& a, const Deadline& b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

}  // namespace roster
