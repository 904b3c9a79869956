// The syntax of one line of a host file, or of one item of a --host list.
#pragma once

#include "hostlist/hostfile.hpp"

namespace roster {

// These two leave a name such as n[1-4] as it is.

// "a:2,b slots=2", or a line for GNU parallel, Julia or Charm++.
void parse_line(std::string_view line, const MentionVisitor& visit);
// "a:2,b,n[1,3]:4"
void parse_items(std::string_view list, const MentionVisitor& visit);

struct RankLine {
  std::int64_t rank;
  std::string_view host;
};

// "rank 0=a slot=1:0-2"; nothing for any other line. The slot is dropped.
std::optional<RankLine> parse_rank_line(std::string_view line);

}  // namespace roster
