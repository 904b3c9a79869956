// The names of signals.
#pragma once

#include <string_view>

namespace roster {

// Such as "SIGTERM"; null for a number that has none.
const char* signal_name(int number);
// Takes a number, or a name in either case and with or without "SIG".
int parse_signal(std::string_view text);

}  // namespace roster
