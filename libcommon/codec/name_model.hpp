// Host names as patterns with numeric fields: "x4000c1" is "x#c#" with 4000 and 1.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hostlist/index.hpp"
#include "rankmap/sequence.hpp"

namespace roster {

inline constexpr char field_mark = '#';
// A longer run of digits stays in the pattern, so that every value fits 61 bits.
inline constexpr std::size_t max_field_digits = 15;

struct Field {
  // Zeros pad a value to this many digits. Where the padding varies it is 0, and each value has
  // an extra 1 before its digits.
  std::int64_t width = 0;
  // Which digit of a name's code this field is, 0 being the most significant.
  std::int64_t place = 0;
  Sequence values;  // those in use, ascending
};

// The names that share a pattern. Each is one code: the positions of its fields' values, joined
// into a mixed-radix number.
struct Family {
  std::string pattern;
  std::vector<Field> fields;
  Sequence codes;

  // What one step of each field adds to a code, and last how many codes there can be.
  // Nothing if that is too many.
  std::optional<std::vector<std::int64_t>> weights() const;
  // Whether every code spells a valid host name.
  bool spells_only_names(int base) const;
  // Whether no name is spelt twice, by this family or by one with another pattern.
  bool spells_distinct_names(int base) const;
};

struct NameModel {
  int base = 10;
  std::vector<Family> families;
  Sequence family_of;  // for each name in order
};

constexpr std::int64_t max_families(std::int64_t names) { return names / 8 + 16; }

// Nothing if the names share too little to be worth modelling.
std::optional<NameModel> model_names(const HostList& names, int base);

// A name taken apart.
struct Tokens {
  struct Number {
    std::int64_t value;
    std::int32_t digits;
    bool padded;
  };
  std::string pattern;
  std::vector<Number> numbers;

  void read(std::string_view name, int base);
  // Reads just the numbers of a name that has the same pattern as the last. False if it has not.
  bool read_alike(std::string_view name, int base);
};

// The value that stands for a number in a field of varying padding.
std::int64_t with_leading_one(const Tokens::Number& number, int base);

}  // namespace roster
