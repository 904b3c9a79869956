#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace roster {

// "; did you mean 'NEAREST'?" for a mistyped word, or nothing if a short list has none near it.
std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

// The index of `word`, in either case; else a UsageError that suggests or lists choices.
std::size_t choose(std::string_view what, std::string_view word,
                   const std::vector<std::string_view>& known);

}  // namespace roster
