#include <algorithm>

#include "text/strings.hpp"
#include "text/suggest.hpp"
#include "world/capture.hpp"
#include "world/yaml.hpp"

namespace roster {
namespace {

constexpr const char* version_key = "roster_capture";
constexpr std::int64_t most_cpus = 1 << 20;
using Kind = Yaml::Kind;

void add_map(Yaml& parent, const char* key, const TextMap& texts) {
  if (texts.empty()) return;
  Yaml& map = parent.children.emplace_back(Yaml{Kind::map, key});
  for (const auto& [name, text] : texts) map.children.push_back(Yaml::scalar(name, text));
}

void add_list(Yaml& parent, const char* key, const std::vector<std::string>& texts) {
  if (texts.empty()) return;
  Yaml& list = parent.children.emplace_back(Yaml{Kind::list, key});
  for (const std::string& text : texts) list.children.push_back(Yaml::scalar("", text));
}

void add_number(Yaml& parent, const char* key, Count number) {
  if (number) parent.children.push_back(Yaml::scalar(key, cat(*number)));
}

TextMap needed_parts(const TextMap& texts, const TextMap& excerpts, const char* mark = "") {
  TextMap needed;
  for (const auto& [name, text] : texts) {
    const auto part = excerpts.find(mark + name);
    needed[name] = part != excerpts.end() ? part->second : text;
  }
  return needed;
}

template <typename Item>
List spelt(const std::vector<Item>& items, const auto& spell) {
  List texts(items.size());
  std::ranges::transform(items, texts.begin(), spell);
  return texts;
}

// A line of a domain, GPU or card has its CPUs, and then what else is known of it.
Yaml describe_layout(const Layout& layout) {
  const auto list = [](const CpuSet& cpus) { return cpus.any() ? format_ids(ids_in(cpus)) : "-"; };
  Yaml map{Kind::map, "layout"};
  add_list(map, "cores", spelt(layout.cores, format_ids));
  add_list(map, "caches", spelt(layout.caches, list));
  add_list(map, "packages", spelt(layout.packages, list));
  add_list(map, "domains", spelt(layout.domains, [&](const auto& domain) {
             return cat(list(domain.cpus), ' ', domain.numa);
           }));
  add_list(map, "gpus", spelt(layout.gpus, [&](const auto& gpu) {
             return cat(list(gpu.near), gpu.hidden ? " hidden" : " usable",
                        gpu.uuid.empty() ? "" : " ", gpu.uuid);
           }));
  add_list(map, "nics",
           spelt(layout.nics, [&](const auto& nic) { return cat(list(nic.near), ' ', nic.name); }));
  if (layout.gpus_differ) add_number(map, "gpus_differ", 1);
  if (layout.is_described) add_number(map, "described", 1);
  map.children.push_back(Yaml::scalar("allowed", list(layout.allowed)));
  map.children.push_back(Yaml::scalar("bound", list(layout.bound)));
  return map;
}

// A line for each GPU: its state, and then its UUID if that is known.
Yaml describe_drivers(const DriverGpus& drivers) {
  Yaml map{Kind::map, "driver"};
  map.children.push_back(Yaml::scalar("vendor", *drivers.vendor));
  add_number(map, "tiles", drivers.tiles);
  add_list(map, "gpus", spelt(drivers.gpus, [](const DriverGpus::Gpu& gpu) {
             const char* state = gpu.is_display ? "display" : "usable";
             return cat(gpu.hidden ? "hidden" : state, gpu.uuid.empty() ? "" : " ", gpu.uuid);
           }));
  return map;
}

Yaml describe_machine(const Capture& capture) {
  Yaml machine{Kind::map, "machine"};
  add_list(machine, "addresses", capture.addresses);
  if (capture.cpus) {
    std::vector<std::string> cores;
    cores.reserve(capture.cpus->cores.size());
    for (const Ids& core : capture.cpus->cores) cores.push_back(format_ids(core));
    add_list(machine, "cores", cores);
    machine.children.push_back(Yaml::scalar("bound", format_ids(capture.cpus->bound)));
    add_number(machine, "quota", capture.cpus->quota);
  }
  List interfaces;
  for (const auto& [name, address] : capture.interfaces)
    interfaces.push_back(cat(name, ' ', address));
  add_list(machine, "interfaces", interfaces);
  if (capture.machine.threads > 0) {
    add_number(machine, "all_cores", capture.machine.cores);
    add_number(machine, "all_threads", capture.machine.threads);
  }
  add_number(machine, "gpus", capture.machine.gpus);
  if (const Text& vendor = capture.machine.gpu_vendor)
    machine.children.push_back(Yaml::scalar("gpu_vendor", *vendor));
  if (capture.machine.gpu_tiles > 1) add_number(machine, "gpu_tiles", capture.machine.gpu_tiles);
  if (capture.drivers.vendor) machine.children.push_back(describe_drivers(capture.drivers));
  if (capture.layout) machine.children.push_back(describe_layout(*capture.layout));
  add_number(machine, "memory", capture.memory.installed);
  add_number(machine, "memory_limit", capture.memory.cgroup);
  add_number(machine, "clock", capture.clock);
  machine.children.push_back(Yaml::scalar("hostname", capture.hostname));
  return machine;
}

TextMap read_map(const Yaml& parent, const char* key) {
  TextMap texts;
  if (const Yaml* map = parent.find(key)) {
    for (const Yaml& entry : map->as(Kind::map)) texts[entry.key] = entry.as_text();
  }
  return texts;
}

const Yaml& required(const Yaml& parent, const char* key) {
  const Yaml* found = parent.find(key);
  if (found == nullptr) fail("the capture has no `", key, "`; it may have been cut short");
  return *found;
}

Count read_number(const Yaml& parent, const char* key, std::int64_t most = INT64_MAX) {
  const Yaml* found = parent.find(key);
  if (found == nullptr) return std::nullopt;
  return within(key, [&] { return parse_integer(found->as_text(), 0, most); });
}

List read_list(const Yaml& parent, const char* key) {
  List texts;
  if (const Yaml* list = parent.find(key)) {
    for (const Yaml& item : list->as(Kind::list)) texts.push_back(item.as_text());
  }
  return texts;
}

Cpus read_cpus(const Yaml& machine) {
  Cpus cpus;
  std::int64_t threads = 0;
  for (const Yaml& core : required(machine, "cores").as(Kind::list)) {
    threads += std::ssize(cpus.cores.emplace_back(parse_ids(core.as_text())));
    if (threads > most_cpus) fail("more CPUs than the limit of ", most_cpus);
  }
  cpus.bound = parse_ids(required(machine, "bound").as_text());
  std::sort(cpus.bound.begin(), cpus.bound.end());
  if (cpus.bound_cores().empty()) fail("none of the `bound` CPUs is in `cores`");
  if (const Yaml* quota = machine.find("quota")) cpus.quota = parse_integer(quota->as_text(), 1);
  return cpus;
}

Layout read_layout(const Yaml& map) {
  const auto set = [](std::string_view list) {
    return list == "-" ? CpuSet() : set_of(parse_ids(list));
  };
  const auto each = [&](const char* key, const auto& take) {
    const List lines = read_list(map, key);
    if (lines.size() > most_bound_cpus) fail("more ", key, " than the limit of ", most_bound_cpus);
    for (const std::string& line : lines) take(set(cut(line, ' ').first), cut(line, ' ').second);
  };
  Layout layout{.gpus_differ = read_number(map, "gpus_differ") > 0,
                .allowed = set(required(map, "allowed").as_text()),
                .bound = set(required(map, "bound").as_text()),
                .is_described = read_number(map, "described") > 0};
  CpuSet threads;
  each("cores", [&](const CpuSet& cpus, auto) {
    if (meet(threads, cpus)) fail("two cores have the same CPU");
    threads |= cpus;
    layout.cores.push_back(ids_in(cpus));
  });
  each("caches", [&](const CpuSet& cpus, auto) { layout.caches.push_back(cpus); });
  each("packages", [&](const CpuSet& cpus, auto) { layout.packages.push_back(cpus); });
  each("domains", [&](const CpuSet& cpus, std::string_view numa) {
    layout.domains.push_back(
        {static_cast<std::uint32_t>(parse_integer(numa, 0, UINT32_MAX)), cpus});
  });
  each("gpus", [&](const CpuSet& cpus, std::string_view rest) {
    const auto [state, uuid] = cut(rest, ' ');
    layout.gpus.push_back({cpus, std::string(uuid), state == "hidden"});
  });
  each("nics", [&](const CpuSet& cpus, std::string_view name) {
    layout.nics.push_back({std::string(name), cpus});
  });
  if (!meet(threads, layout.bound)) fail("none of the `bound` CPUs is in `cores`");
  return layout;
}

std::int64_t read_tiles(const Yaml& parent, const char* key) {
  constexpr std::int64_t most_tiles = 16;
  return std::max<std::int64_t>(read_number(parent, key, most_tiles).value_or(1), 1);
}

DriverGpus read_drivers(const Yaml& map) {
  DriverGpus drivers{.vendor = required(map, "vendor").as_text(),
                     .tiles = read_tiles(map, "tiles")};
  for (const std::string& line : read_list(map, "gpus")) {
    const auto [state, uuid] = cut(line, ' ');
    drivers.gpus.push_back(
        {std::nullopt, std::string(uuid), state == "hidden", state == "display"});
  }
  return drivers;
}

// People write captures by hand for their tests, and a misspelt key must not pass for a missing
// one.
void check_keys(const Yaml& map, std::string_view keys) {
  const auto known = split(keys, " ");
  for (const Yaml& entry : map.as(Kind::map)) {
    if (std::ranges::count(known, entry.key) == 0)
      fail("there is no key ", excerpt(entry.key), suggest(entry.key, known));
  }
}

Capture interpret(const Yaml& root) {
  const Yaml* stated = root.kind == Kind::map ? root.find(version_key) : nullptr;
  if (stated == nullptr) fail("this is no capture; make one with `roster capture`");
  const std::int64_t found = parse_integer(stated->as_text(), 1);
  if (found > capture_version) {
    fail("this capture has version ", found, " and this roster reads up to ", capture_version,
         "; use a newer roster");
  }
  Capture capture{.version = found,
                  .flags = read_map(root, "flags"),
                  .parameters = read_map(root, "parameters"),
                  .winners = read_map(root, "winners"),
                  .variables = read_map(root, "variables"),
                  .files = read_map(root, "files"),
                  .replies = read_map(root, "replies"),
                  .failures = read_map(root, "failures")};
  for (const auto& [path, code] : read_map(root, "unreadable")) {
    capture.unreadable[path] = static_cast<int>(parse_integer(code, 1));
  }
  const Yaml& machine = required(root, "machine");
  if (found >= first_version_with_record) {
    check_keys(root,
               "roster_capture flags parameters winners variables files replies failures "
               "unreadable machine");
    check_keys(machine,
               "addresses cores bound quota interfaces all_cores all_threads gpus gpu_vendor "
               "gpu_tiles driver layout memory memory_limit clock hostname");
  }
  capture.hostname = required(machine, "hostname").as_text();
  capture.addresses = read_list(machine, "addresses");
  for (const std::string& line : read_list(machine, "interfaces")) {
    const auto [name, address] = cut(line, ' ');
    capture.interfaces.push_back({std::string(name), std::string(address)});
  }
  if (machine.find("cores") != nullptr) capture.cpus = read_cpus(machine);
  capture.machine = {.cores = read_number(machine, "all_cores").value_or(0),
                     .threads = read_number(machine, "all_threads").value_or(0),
                     .gpus = read_number(machine, "gpus", max_ranks).value_or(0),
                     .gpu_tiles = read_tiles(machine, "gpu_tiles")};
  if (const Yaml* driver = machine.find("driver"))
    capture.drivers = within("driver", [&] { return read_drivers(*driver); });
  if (const Yaml* vendor = machine.find("gpu_vendor"))
    capture.machine.gpu_vendor = vendor->as_text();
  if (const Yaml* layout = machine.find("layout"))
    capture.layout = within("layout", [&] { return read_layout(*layout); });
  capture.memory = {read_number(machine, "memory"), read_number(machine, "memory_limit")};
  capture.clock = read_number(machine, "clock");
  return capture;
}

}  // namespace

std::string write_capture(const Capture& capture) {
  Yaml root{Kind::map};
  root.children.push_back(Yaml::scalar(version_key, cat(capture.version)));
  add_map(root, "flags", capture.flags);
  add_map(root, "parameters", capture.parameters);
  add_map(root, "winners", capture.winners);
  add_map(root, "variables", needed_parts(capture.variables, capture.excerpts, "$"));
  add_map(root, "files", needed_parts(capture.files, capture.excerpts));
  add_map(root, "replies", needed_parts(capture.replies, capture.excerpts));
  add_map(root, "failures", capture.failures);
  TextMap unreadable;
  for (const auto& [path, code] : capture.unreadable) unreadable[path] = cat(code);
  add_map(root, "unreadable", unreadable);
  // Last, and ending in a required key, so that a capture which was cut short is refused.
  root.children.push_back(describe_machine(capture));
  return write_yaml(root);
}

Capture read_capture(Source& source, std::string_view path) {
  const Yaml root = read_yaml(source, path);
  return within(file_label(path), [&] { return interpret(root); });
}

}  // namespace roster
