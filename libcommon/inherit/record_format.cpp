// The record as text: "1.", and then in base64 a checksum and each member in turn.
#include <concepts>

#include "inherit/record.hpp"
#include "text/coding.hpp"
#include "text/error.hpp"

namespace roster {
namespace {

constexpr std::string_view version = "1.";

// Each type lists its members once, for both writing and reading.
template <typename Type, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Type>, Wanted>;

void members(auto& each, Is<Identity> auto& of) {
  each(of.job, of.source, of.step, of.host, of.task);
}
void members(auto& each, Is<Export> auto& of) { each(of.name, of.checksum, of.outlasts_exec); }
void members(auto& each, Is<Reported> auto& of) {
  each(of.number, of.text, of.source, of.error, of.warnings, of.askable);
}
void members(auto& each, Is<JobSection> auto& of) {
  each(of.writer, of.plugin, of.scheduler, of.facts, of.warnings, of.hostname, of.node, of.nodes,
       of.nodes_file);
}
void members(auto& each, Is<PartSection> auto& of) { each(of.writer, of.parts); }
void members(auto& each, Is<NodeSection> auto& of) { each(of.writer, of.node); }
void members(auto& each, Is<LaunchSection> auto& of) {
  each(of.launcher, of.shell_node, of.traits, of.main_address, of.main_port, of.one_task_a_slot,
       of.cores_per_task, of.bind, of.own_gpus, of.pin_threads, of.sets_threads, of.gpu_variables,
       of.gpu_positions, of.gpu_positions_in_part, of.own_gpu_list_wins, of.variables,
       of.script_host_variables, of.settings);
}
void members(auto& each, Is<TaskSection> auto& of) { each(of.writer, of.launcher, of.facts); }
void members(auto& each, Is<GpuSection> auto& of) {
  each(of.writer, of.found_variables, of.job_variables, of.variables, of.variable, of.job_entries,
       of.job_ids, of.parts, of.part_entries, of.is_tasks_own);
}
void members(auto& each, Is<CpuSection> auto& of) {
  each(of.writer, of.job_cpus, of.cpus, of.is_bound);
}
void members(auto& each, Is<Record> auto& of) {
  each(of.writer, of.exports, of.job, of.part, of.node, of.launch, of.task, of.gpus, of.cpus);
}

// A number is LEB128. A text, list, map or optional value starts with its size.
class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string bytes;

 private:
  void put(std::integral auto number) { append_varint(bytes, static_cast<std::uint64_t>(number)); }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  template <typename Value>
  void put(const std::optional<Value>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename Value>
  void put(const std::vector<Value>& values) {
    put(values.size());
    for (const Value& value : values) put(value);
  }
  template <typename Key, typename Value>
  void put(const std::map<Key, Value>& values) {
    put(values.size());
    for (const auto& [key, value] : values) (*this)(key, value);
  }
  template <typename Whole>
    requires std::is_class_v<Whole>
  void put(const Whole& whole) {
    members(*this, whole);
  }
};

class Decoder {
 public:
  void operator()(auto&... values) { (take(values), ...); }
  std::string_view rest;

 private:
  std::uint64_t number() {
    if (const auto value = take_varint(rest)) return *value;
    fail("it is cut off");
  }
  // Every element takes a byte at least.
  std::size_t size() {
    const std::uint64_t stated = number();
    if (stated > rest.size()) fail("it is cut off");
    return stated;
  }

  template <std::integral Number>
  void take(Number& value) {
    value = static_cast<Number>(number());
  }
  void take(std::string& text) {
    const std::size_t length = size();
    text = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  template <typename Value>
  void take(std::optional<Value>& value) {
    if (number() != 0) take(value.emplace());
  }
  template <typename Value>
  void take(std::vector<Value>& values) {
    for (std::size_t left = size(); left > 0; --left) take(values.emplace_back());
  }
  template <typename Key, typename Value>
  void take(std::map<Key, Value>& values) {
    for (std::size_t left = size(); left > 0; --left) {
      Key key{};
      take(key);
      take(values[key] = {});
    }
  }
  template <typename Whole>
    requires std::is_class_v<Whole>
  void take(Whole& whole) {
    members(*this, whole);
  }
};

}  // namespace

std::string write_record(const Record& record) {
  Encoder body;
  body(record);
  Encoder sum;
  sum(checksum_of(body.bytes));
  return cat(version, base64_encoded(sum.bytes + body.bytes));
}

Record read_record(std::string_view text) {
  if (!text.starts_with(version)) fail("this release of roster did not write it");
  const std::string bytes = base64_decoded(text.substr(version.size()));
  Decoder in{bytes};
  std::int64_t stated = 0;
  in(stated);
  if (stated != checksum_of(in.rest)) fail("its checksum does not match");
  Record record;
  in(record);
  if (!in.rest.empty()) fail("it has bytes left over");
  if (record.gpus && record.gpus->job_entries.size() != record.gpus->job_ids.size())
    fail("its lists of GPUs differ in length");
  return record;
}

}  // namespace roster
