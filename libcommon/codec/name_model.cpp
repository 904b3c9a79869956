#include "codec/name_model.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "codec/section.hpp"
#include "hostlist/name.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

int digit_value(char c, int base) {
  if (is_digit(c)) return c - '0';
  return base == 16 && c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

// The run of digits at `start`, which may be empty.
[[gnu::always_inline]] inline Tokens::Number number_at(std::string_view name, std::size_t start,
                                                       int base) {
  std::size_t at = start;
  std::uint64_t value = 0;
  for (int digit = 0; at < name.size() && (digit = digit_value(name[at], base)) >= 0; ++at) {
    value = value * base + digit;
  }
  return {static_cast<std::int64_t>(value), static_cast<std::int32_t>(at - start),
          at - start > 1 && name[start] == '0'};
}

bool is_field(const Tokens::Number& number) {
  return number.digits > 0 && number.digits <= std::int32_t{max_field_digits};
}

// One field of every name of a family.
struct FieldColumn {
  std::vector<std::int64_t> values;
  std::vector<std::uint8_t> digits;
  std::int32_t fewest_digits = INT32_MAX;
  std::int32_t most_padded = 0;
  std::int64_t changes = 0;

  void add(const Tokens::Number& number) {
    changes += !values.empty() && values.back() != number.value ? 1 : 0;
    values.push_back(number.value);
    digits.push_back(number.digits);
    fewest_digits = std::min(fewest_digits, number.digits);
    most_padded = std::max(most_padded, number.padded ? number.digits : 0);
  }
};

// Returns the distinct values in order, and puts each value's position among them in its place.
Sequence rank_values(std::vector<std::int64_t>& values) {
  if (std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end()) {
    Sequence distinct(values);
    std::iota(values.begin(), values.end(), 0);
    return distinct;
  }
  const auto [least, most] = std::ranges::minmax(values);
  if (most - least > 8 * std::ssize(values) + 256) {
    std::vector<std::int64_t> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    for (std::int64_t& value : values)
      value = std::lower_bound(sorted.begin(), sorted.end(), value) - sorted.begin();
    return Sequence(sorted);
  }
  std::vector<std::uint32_t> table(most - least + 1);
  for (const std::int64_t value : values) table[value - least] = 1;
  Sequence distinct;
  for (std::int64_t i = 0; i < std::ssize(table); ++i) {
    if (std::exchange(table[i], distinct.size()) != 0) distinct.push(least + i);
  }
  for (std::int64_t& value : values) value = table[value - least];
  return distinct;
}

Field describe_field(FieldColumn& column, int base) {
  Field field{.width = column.fewest_digits};
  if (column.most_padded > column.fewest_digits) {
    field.width = 0;
    for (std::size_t i = 0; i < column.values.size(); ++i) {
      column.values[i] = with_leading_one({column.values[i], column.digits[i], true}, base);
    }
  }
  field.values = rank_values(column.values);
  return field;
}

bool field_reads_back(const Field& field, int base) {
  const auto digits_of = [&](std::int64_t value) {
    std::string digits;
    append_number(digits, value, field.width, base);
    return digits;
  };
  const std::size_t longest = digits_of(field.values[field.values.size() - 1]).size();
  if (field.width > 0) return longest <= max_field_digits;
  Sequence::Cursor values(field.values);
  for (std::int64_t left = field.values.size(); left > 0; --left) {
    if (digits_of(values.next()).front() != '1') return false;
  }
  return longest - 1 <= max_field_digits;
}

struct Gathered {
  std::string pattern;
  std::vector<FieldColumn> columns;
  std::size_t names = 0;
};

std::optional<Family> describe_family(Gathered gathered, int base) {
  auto& columns = gathered.columns;
  Family family{std::move(gathered.pattern)};
  for (FieldColumn& column : columns) family.fields.push_back(describe_field(column, base));

  // The field that changes least often leads, wherever it stands, so that codes tend to ascend.
  std::vector<std::size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(columns[a].changes, a) < std::pair(columns[b].changes, b);
  });
  for (std::int64_t place = 0; place < std::ssize(order); ++place)
    family.fields[order[place]].place = place;

  const auto weights = family.weights();
  if (!weights || !family.spells_only_names(base)) return std::nullopt;
  for (std::size_t name = 0; name < gathered.names; ++name) {
    std::int64_t code = 0;
    for (std::size_t f = 0; f < columns.size(); ++f)
      code += columns[f].values[name] * (*weights)[f];
    family.codes.push(code);
  }
  return family;
}

}  // namespace

void Tokens::read(std::string_view name, int base) {
  pattern.clear();
  numbers.clear();
  for (std::size_t at = 0; at < name.size();) {
    const Number number = number_at(name, at, base);
    const std::size_t length = std::max(number.digits, 1);
    if (is_field(number)) {
      pattern += field_mark;
      numbers.push_back(number);
    } else {
      pattern += name.substr(at, length);
    }
    at += length;
  }
}

bool Tokens::read_alike(std::string_view name, int base) {
  std::size_t at = 0;
  auto number = numbers.begin();
  for (const char c : pattern) {
    if (c == field_mark) {
      *number = number_at(name, at, base);
      if (!is_field(*number)) return false;
      at += number++->digits;
    } else {
      if (at == name.size() || name[at] != c) return false;
      ++at;
    }
  }
  return at == name.size();
}

std::int64_t with_leading_one(const Tokens::Number& number, int base) {
  std::int64_t one = 1;
  for (std::int32_t i = 0; i < number.digits; ++i) one *= base;
  return one + number.value;
}

std::optional<std::vector<std::int64_t>> Family::weights() const {
  std::vector<std::int64_t> weights(fields.size() + 1);
  std::int64_t weight = 1;
  for (std::int64_t place = std::ssize(fields); place-- > 0;) {
    const auto field = std::find_if(fields.begin(), fields.end(),
                                    [&](const Field& f) { return f.place == place; });
    if (field == fields.end() || field->values.size() > max_coded / weight) return std::nullopt;
    weights[field - fields.begin()] = weight;
    weight *= field->values.size();
  }
  weights.back() = weight;
  return weights;
}

bool Family::spells_only_names(int base) const {
  std::size_t longest = pattern.size() - fields.size();
  for (const Field& field : fields) {
    std::string digits;
    append_number(digits, field.values[field.values.size() - 1], field.width, base);
    longest += digits.size() - (field.width == 0 ? 1 : 0);
    if (field.width == 0 && field.values[0] < base) return false;
  }
  return !pattern.empty() && pattern.front() != '-' && longest <= max_name_bytes &&
         std::all_of(pattern.begin(), pattern.end(),
                     [](char c) { return c == field_mark || is_name_character(c); });
}

bool Family::spells_distinct_names(int base) const {
  // A name must come apart again into this very pattern and its fields' values.
  std::string sample = pattern;
  std::replace(sample.begin(), sample.end(), field_mark, '0');
  Tokens tokens;
  tokens.read(sample, base);
  const auto reads_back = [&](const Field& field) { return field_reads_back(field, base); };
  return tokens.pattern == pattern && std::all_of(fields.begin(), fields.end(), reads_back) &&
         codes.is_distinct();
}

std::optional<NameModel> model_names(const HostList& names, int base) {
  NameModel model{base};
  std::vector<Gathered> gathered;
  std::unordered_map<std::string, std::size_t> by_pattern;
  Tokens tokens;
  std::size_t current = 0;
  for (const std::string_view name : names) {
    if (!tokens.read_alike(name, base)) {
      tokens.read(name, base);
      current = by_pattern.try_emplace(tokens.pattern, gathered.size()).first->second;
      if (current == gathered.size())
        gathered.push_back({tokens.pattern, std::vector<FieldColumn>(tokens.numbers.size())});
      if (std::ssize(gathered) > max_families(std::ssize(names))) return std::nullopt;
    }
    Gathered& family = gathered[current];
    for (std::size_t f = 0; f < tokens.numbers.size(); ++f)
      family.columns[f].add(tokens.numbers[f]);
    ++family.names;
    model.family_of.push(static_cast<std::int64_t>(current));
  }
  for (Gathered& each : gathered) {
    auto family = describe_family(std::move(each), base);
    if (!family) return std::nullopt;
    model.families.push_back(std::move(*family));
  }
  return model;
}

}  // namespace roster
