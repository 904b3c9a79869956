#include "codec/modelled_names.hpp"

#include <algorithm>

#include "codec/range_coder.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

void append_field(std::string& name, const Field& field, std::int64_t value, int base) {
  const std::size_t start = name.size();
  append_number(name, value, field.width, base);
  if (field.width == 0) name.erase(start, 1);
}

// `digits_of(field)` appends that field's digits to `name`.
void spell(std::string& name, const Family& family, const auto& digits_of) {
  name.clear();
  std::size_t field = 0;
  for (const char c : family.pattern) {
    if (c == field_mark) {
      digits_of(field++);
    } else {
      name += c;
    }
  }
}

// Spells a family's names in order.
class Speller {
 public:
  Speller(const Family& family, const std::vector<std::int64_t>& weights, int base)
      : family_(&family), weights_(&weights), base_(base), codes_(family.codes) {
    for (const Field& field : family.fields) values_.push_back(field.values.values());
  }

  void next(std::string& name) {
    const std::int64_t code = codes_.next();
    spell(name, *family_, [&](std::size_t f) {
      append_field(name, family_->fields[f],
                   values_[f][code / (*weights_)[f] % std::ssize(values_[f])], base_);
    });
  }

 private:
  const Family* family_;
  const std::vector<std::int64_t>* weights_;
  int base_;
  Sequence::Cursor codes_;
  std::vector<std::vector<std::int64_t>> values_;
};

class ModelledNames final : public NodeNames {
 public:
  explicit ModelledNames(NameModel model) : model_(std::move(model)) {
    for (const Family& family : model_.families) {
      auto weights = family.weights();
      if (!weights) refuse_damage("a family of names has bad fields");
      weights_.push_back(std::move(*weights));
    }
    std::vector<std::uint32_t> seen(model_.families.size());
    const Sequence& families = model_.family_of;
    for (std::size_t r = 0; r < families.runs().size(); ++r) {
      const Sequence::Run& run = families.runs()[r];
      const std::int64_t each = run.step == 0 ? families.length(r) : 1;
      for (std::int64_t i = 0; i < families.length(r); i += each) {
        const auto family = static_cast<std::uint32_t>(run.first + i * run.step);
        stretches_.push_back({static_cast<std::uint32_t>(run.start + i), family, seen[family]});
        seen[family] += each;
      }
    }
  }

  std::size_t size() const override { return model_.family_of.size(); }

  std::string at(std::size_t node) const override {
    const Stretch& stretch =
        *(std::partition_point(stretches_.begin(), stretches_.end(),
                               [&](const Stretch& s) { return s.first_node <= node; }) -
          1);
    const Family& family = model_.families[stretch.family];
    const std::int64_t code =
        family.codes[static_cast<std::int64_t>(stretch.first_member + node - stretch.first_node)];
    std::string name;
    spell(name, family, [&](std::size_t f) {
      const Field& field = family.fields[f];
      append_field(name, field,
                   field.values[code / weights_[stretch.family][f] % field.values.size()],
                   model_.base);
    });
    return name;
  }

  Position find(std::string_view name) const override {
    Tokens tokens;
    tokens.read(name, model_.base);
    for (std::uint32_t f = 0; f < model_.families.size(); ++f) {
      const Family& family = model_.families[f];
      if (family.pattern != tokens.pattern || family.fields.size() != tokens.numbers.size())
        continue;
      const auto member = find_member(f, tokens);
      if (!member) return std::nullopt;
      const auto stretch = std::find_if(
          stretches_.rbegin(), stretches_.rend(),
          [&](const Stretch& s) { return s.family == f && s.first_member <= *member; });
      const auto node =
          static_cast<std::uint32_t>(stretch->first_node + *member - stretch->first_member);
      // The same numbers may be padded otherwise.
      return at(node) == name ? Position(node) : std::nullopt;
    }
    return std::nullopt;
  }

  const HostList& list() const override {
    if (!list_.empty()) return list_;
    std::vector<Speller> spellers;
    spellers.reserve(weights_.size());
    for (std::size_t f = 0; f < weights_.size(); ++f)
      spellers.emplace_back(model_.families[f], weights_[f], model_.base);
    HostList names;

    Sequence::Cursor families(model_.family_of);
    for (std::string name; names.size() < size(); names.push_trusted(name))
      spellers[families.next()].next(name);
    return list_ = std::move(names);
  }

 private:
  // Neighbouring nodes of one family.
  struct Stretch {
    std::uint32_t first_node;
    std::uint32_t family;
    std::uint32_t first_member;
  };

  std::optional<std::int64_t> find_member(std::uint32_t index, const Tokens& tokens) const {
    const Family& family = model_.families[index];
    std::int64_t code = 0;
    for (std::size_t f = 0; f < family.fields.size(); ++f) {
      const Field& field = family.fields[f];
      const Tokens::Number& number = tokens.numbers[f];
      const auto position = field.values.find(
          field.width == 0 ? with_leading_one(number, model_.base) : number.value);
      if (!position) return std::nullopt;
      code += *position * weights_[index][f];
    }
    return family.codes.find(code);
  }

  NameModel model_;
  std::vector<std::vector<std::int64_t>> weights_;
  std::vector<Stretch> stretches_;
  mutable HostList list_;
};

}  // namespace

std::unique_ptr<NodeNames> modelled_names(NameModel model) {
  return std::make_unique<ModelledNames>(std::move(model));
}

}  // namespace roster
