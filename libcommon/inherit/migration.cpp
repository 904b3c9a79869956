#include "inherit/migration.hpp"

#include <zlib.h>

#include <charconv>

#include "inherit/record.hpp"
#include "text/fields.hpp"

namespace roster {
namespace {

constexpr std::int64_t best_deflation = 1032;

Text take(TextMap& variables, const std::string& name) {
  auto entry = variables.extract(name);
  return entry ? Text(std::move(entry.mapped())) : std::nullopt;
}

// The value was the capture's size, a colon, and the capture deflated, in hexadecimal.
Capture unpack_script(std::string_view value) {
  const auto [stated, digits] = cut(value, ':');
  std::vector<Bytef> bytes(digits.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&digits[2 * i], &digits[2 * i] + 2, bytes[i], 16);
  uLongf size = std::clamp<std::int64_t>(to_integer(stated).value_or(0), 0,
                                         std::ssize(bytes) * best_deflation);
  std::string text(size, '\0');
  const int result =
      uncompress(reinterpret_cast<Bytef*>(text.data()), &size, bytes.data(), bytes.size());
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK) fail("the capture's ", record_variable, " is damaged");
  return read_capture(*open_memory(text), record_variable);
}

// A job that a task had submitted held that task's script too.
bool is_same_job(const Capture& script, const Capture& task) {
  return std::ranges::none_of(task.variables, [&](const auto& variable) {
    const auto& [name, value] = variable;
    const auto other = script.variables.find(name);
    const bool is_id = name.ends_with("JOB_ID") || name.ends_with("JOBID");
    return is_id && (other == script.variables.end() || other->second != value);
  });
}

// A list of names, one of checksums, and a copy of each value that was replaced.
std::vector<Export> take_exports(TextMap& variables, const Text& own_gpus) {
  const std::string listed = take(variables, "ROSTER_EXPORTED").value_or("");
  const std::string summed = take(variables, "ROSTER_EXPORTED_SUMS").value_or("");
  const auto names = split(listed, ", ");
  const auto sums = split(summed, ",");
  std::vector<Export> exports;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name(names[i]);
    if (!variables.contains(name)) continue;
    Export marked{name, checksum_of(variables[name])};
    std::string sum;
    append_number(sum, marked.checksum, 8, 16);
    if (sums.size() == names.size() && sums[i] != sum) continue;
    if (const Text saved = take(variables, "ROSTER_SAVED_" + name)) {
      if (variables[name] != own_gpus) variables[name] = *saved;
    } else {
      exports.push_back(marked);
    }
  }
  return exports;
}

// Returns the old value of the record's own variable.
Text replace_variables(TextMap& variables) {
  const Identity unknown{anyone, anyone, anyone, anyone, anyone};
  const Text own_gpus = take(variables, "ROSTER_OWN_GPUS");
  Record record{.exports = take_exports(variables, own_gpus)};
  if (const Text parts = take(variables, part_variable); parts && !parts->empty())
    record.part = {unknown, *parts};
  for (const auto& [name, value] : variables) {
    if (value != own_gpus || !(name.ends_with("_VISIBLE_DEVICES") || name.ends_with("_MASK")))
      continue;
    const auto entries = split(value, ",");
    const List own(entries.begin(), entries.end());
    const TextMap list{{name, value}};
    record.gpus = {unknown, list, list, list, name, own, own, anyone, own, true};
  }
  const std::string bound = take(variables, "ROSTER_BOUND").value_or("");
  if (const auto fields = split(bound, ":"); fields.size() >= 2)
    record.cpus = {unknown, std::nullopt, parse_ids(fields[1]), true};
  Text script = take(variables, record_variable);
  if (!record.exports.empty() || record.part || record.gpus || record.cpus)
    variables[record_variable] = write_record(record);
  return script;
}

// Takes one shape off the front of `shapes`, and with `bytes` a value of that shape off those. A
// shape is n for a number, s for a text, (...) for a struct, or [...] for a count and as many
// items. What follows a ! is dropped.
// NOLINTNEXTLINE(misc-no-recursion): only the shapes decide how deep it goes
std::string take_value(std::string_view& shapes, std::string_view* bytes) {
  const auto take_shape = [&] { return std::exchange(shapes, shapes.substr(1)).front(); };
  const char shape = take_shape();
  std::string value;
  if (shape == 'n' && bytes != nullptr) value = to_bytes(take_unsigned(*bytes));
  if (shape == 's' && bytes != nullptr) value = take_sized(*bytes);
  if (shape == '!') take_value(shapes, bytes);
  if (shape != '(' && shape != '[') return value;
  for (std::uint64_t left = shape == '[' && bytes != nullptr ? take_unsigned(*bytes) : 0; left > 0;
       --left) {
    for (std::string_view item = shapes; item.front() != ']';)
      append_sized(value, take_value(item, bytes));
  }
  for (std::uint64_t tag = 1; shapes.front() != ')' && shapes.front() != ']'; ++tag)
    append_field(value, tag, take_value(shapes, shape == '(' ? bytes : nullptr));
  take_shape();
  return value;
}

}  // namespace

std::string with_tags(std::string_view untagged_record) {
  std::string_view shapes =
      "([(sssss)]"                                       // writer
      "[(snn)]"                                          // exports
      "[((sssss)ss[n([n][s]s[s][s]n)][s]s[n]s[s])]"      // job
      "[((sssss)s)]"                                     // part
      "[((sssss)n)]"                                     // node
      "[(s[n]nsnn[n]nnnn[ss][[n]][[n]]n[ss][ss]![ss])]"  // launch
      "[((sssss)s[n([n][s]s[s][s]n)])]"                  // task
      "[((sssss)[ss][ss][ss]s[s][s]s[s]n)]"              // GPUs
      "[((sssss)[[n]][n]n)])";                           // CPUs
  std::string tagged = take_value(shapes, &untagged_record);
  if (!untagged_record.empty()) fail("it has bytes left over");
  return tagged;
}

std::optional<Capture> migrate_variables(Capture& capture) {
  if (capture.version >= first_version_with_record) return std::nullopt;
  const Text packed = replace_variables(capture.variables);
  if (!packed || packed->empty()) return std::nullopt;
  Capture script = unpack_script(*packed);
  replace_variables(script.variables);
  return is_same_job(script, capture) ? std::optional(std::move(script)) : std::nullopt;
}

}  // namespace roster
