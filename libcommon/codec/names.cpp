#include "codec/names.hpp"

#include <algorithm>
#include <set>

#include "codec/modelled_names.hpp"
#include "codec/section.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr int as_plain_text = 0;
// More patterns than this may mean that letters are being used as digits.
constexpr std::size_t few_families = 8;

// Shared by the families, so that what one has taught serves the next.
struct Models {
  RunModel values;
  RunModel codes;
};

std::optional<std::string> pack_model(const NameModel& model, std::size_t most) {
  SectionWriter section;
  section.number(model.base);
  section.number(model.family_of.size());
  section.number(std::ssize(model.families));
  section.sequence(model.family_of);
  Models models;
  for (const Family& family : model.families) {
    section.text(family.pattern);
    for (const Field& field : family.fields) {
      section.number(field.width);
      section.number(field.place);
      section.number(field.values.size());
      section.sequence(field.values.values(), models.values);
    }
    section.sequence(family.codes.values(), models.codes);
  }
  return std::move(section).finish(most);
}

std::vector<std::int64_t> count_members(const Sequence& family_of, std::int64_t families) {
  std::vector<std::int64_t> members(families);
  for (std::size_t r = 0; r < family_of.runs().size(); ++r) {
    const Sequence::Run& run = family_of.runs()[r];
    const std::int64_t each = run.step == 0 ? family_of.length(r) : 1;
    for (std::int64_t i = 0; i < family_of.length(r); i += each)
      members[run.first + i * run.step] += each;
  }
  return members;
}

bool rises(const Sequence& values) {
  for (std::size_t r = 0; r < values.runs().size(); ++r) {
    const Sequence::Run& run = values.runs()[r];
    if (values.length(r) > 1 && run.step <= 0) return false;
    if (r == 0) continue;
    const Sequence::Run& before = values.runs()[r - 1];
    if (run.first <= before.first + (values.length(r - 1) - 1) * before.step) return false;
  }
  return true;
}

Family unpack_family(SectionReader& section, std::int64_t members, int base, Models& models) {
  const std::string_view pattern = section.text();
  if (pattern.size() > max_name_bytes) refuse_damage("a pattern is too long");
  Family family{std::string(pattern)};
  family.fields.resize(std::count(pattern.begin(), pattern.end(), field_mark));
  for (Field& field : family.fields) {
    field.width = section.number(0, max_field_digits);
    field.place = section.number(0, std::ssize(family.fields) - 1);
    field.values = section.sequence(section.number(1, members), 0, max_coded, models.values);
    if (!rises(field.values)) refuse_damage("a field's values do not ascend");
  }
  const auto weights = family.weights();
  if (!weights || !family.spells_only_names(base) || weights->back() < members) {
    refuse_damage("a pattern does not spell host names");
  }
  family.codes = section.sequence(members, 0, weights->back() - 1, models.codes);
  return family;
}

std::unique_ptr<NodeNames> unpack_model(SectionReader& section, int base) {
  NameModel model{base};
  const std::int64_t names = section.number(1, max_nodes);
  const std::int64_t families = section.number(1, max_families(names));
  model.family_of = section.sequence(names, 0, families - 1);
  Models models;
  std::set<std::string> patterns;
  for (const std::int64_t members : count_members(model.family_of, families)) {
    const Family& family =
        model.families.emplace_back(unpack_family(section, members, base, models));
    if (!patterns.insert(family.pattern).second || !family.spells_distinct_names(base))
      refuse_damage("a node is named twice");
  }
  return modelled_names(std::move(model));
}

std::unique_ptr<NodeNames> unpack_plain(SectionReader& section) {
  NameSet names;
  for (std::string_view rest = section.text(); !rest.empty();) {
    const auto [name, after] = cut(rest, '\n');
    const std::size_t position = names.size();
    if (names.intern(name) != position) refuse_damage("a node is named twice");
    rest = after;
  }
  return listed_names(std::move(names));
}

// A copy in a deflate stream cannot span a whole name that has not been seen before, so each
// name costs zlib a bit at the very least.
bool zlib_may_beat(std::size_t bytes, const HostList& names) { return bytes > names.size() / 8; }

}  // namespace

std::string pack_names(const HostList& names) {
  std::optional<std::string> best;
  const auto most = [&] { return best ? best->size() - 1 : SIZE_MAX; };
  for (const int base : {10, 16}) {
    const auto model = names.empty() ? std::nullopt : model_names(names, base);
    if (!model) continue;
    if (auto packed = pack_model(*model, most())) best = std::move(packed);
    if (model->families.size() <= few_families) break;
  }
  if (best && !zlib_may_beat(best->size(), names)) return *best;

  SectionWriter plain;
  plain.number(as_plain_text);
  plain.text(names.lines());
  if (auto packed = std::move(plain).finish(most())) best = std::move(packed);
  return std::move(best).value_or("");
}

std::unique_ptr<NodeNames> unpack_names(std::string_view& bytes) {
  SectionReader section(bytes);
  const auto base = static_cast<int>(section.number(0, 16));
  if (base != as_plain_text && base != 10 && base != 16)
    refuse_damage("its names have an unknown form");
  auto names = base == as_plain_text ? unpack_plain(section) : unpack_model(section, base);
  bytes = section.finish();
  return names;
}

}  // namespace roster
