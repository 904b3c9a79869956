#include "job/visible.hpp"

#include <algorithm>
#include <array>

namespace roster {
namespace {

constexpr const char* container = "NVIDIA_VISIBLE_DEVICES";
constexpr const char* cuda = "CUDA_VISIBLE_DEVICES";
constexpr const char* rocr = "ROCR_VISIBLE_DEVICES";
constexpr const char* hip = "HIP_VISIBLE_DEVICES";
constexpr const char* level_zero = "ZE_AFFINITY_MASK";
constexpr std::array all_variables{container, cuda, rocr, hip, level_zero};

const char* value_of(const TextMap& variables, const char* name) {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second.c_str() : nullptr;
}

bool is_uuid(std::string_view entry) { return entry.starts_with("GPU-") || is_mig_instance(entry); }

// Not -1, NoDevFiles or 10000, by which Flux, Slurm and HTCondor say none. Intel's tiles are "0.1",
// and a container's MIG instances "0:1".
bool names_a_device(std::string_view entry) {
  const std::size_t mark = entry.find_first_of(".:");
  const std::string_view number = entry.substr(0, mark);
  const bool tile_fits = mark == std::string_view::npos || all_digits(entry.substr(mark + 1));
  return is_uuid(entry) ||
         (all_digits(number) && to_integer(number).value_or(most_gpus) < most_gpus && tile_fits);
}

bool holds(const List& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

// As the runtimes do, stops at the first entry that names no further device.
Visible outermost(const char* variable, std::string_view value) {
  List ids;
  for (const std::string_view entry : split(value, ",")) {
    if (!names_a_device(entry) || holds(ids, entry) || std::ssize(ids) == most_gpus) break;
    ids.emplace_back(entry);
  }
  return {variable, ids, ids};
}

// The runtime numbers only the devices that it can open.
Visible on_host(const HostGpus& host, const char* variable, std::string_view value) {
  Visible listed = outermost(variable, value);
  if (!host.is_checked) return listed;
  Visible found{variable};
  for (const std::string& entry : listed.entries) {
    const Text id = host.id_of(entry);
    if (!id) {
      const std::size_t count = host.devices.size();
      found.warning =
          cat(variable, " names the GPU ", printable(entry), ", but this process can open ",
              count == 0 ? "none"
                         : cat(count, count == 1 ? " GPU, numbered 0" : " GPUs, numbered from 0",
                               "; unset it, or use those numbers"));
      break;
    }
    found.entries.push_back(entry);
    found.ids.push_back(*id);
  }
  return found;
}

// The numbers of the inner variable are places in the outer one's list.
Visible within_list(const Visible& outer, const char* variable, std::string_view value) {
  Visible found{variable};
  for (const std::string& entry : outermost(variable, value).entries) {
    const std::int64_t place = to_integer(entry).value_or(most_gpus);
    if (!is_uuid(entry) && place >= std::ssize(outer.ids)) {
      if (outer.ids.empty()) break;
      found.warning = cat(variable, " counts within the ", outer.ids.size(), " of ", outer.variable,
                          ", so its entry ", entry, " is no GPU; unset one of the two");
      break;
    }
    found.entries.push_back(entry);
    found.ids.push_back(is_uuid(entry) ? entry : outer.ids[place]);
  }
  return found;
}

// An image sets "all". With "void", a directory or a CDI name, the GPUs were chosen by other means.
const char* containers_choice(const TextMap& variables) {
  const char* value = value_of(variables, container);
  const std::string_view word = value != nullptr ? trim(value) : "";
  return word.empty() || word == "all" || word == "void" || word.starts_with('/') ||
                 word.find('=') != std::string_view::npos
             ? nullptr
             : value;
}

// A privileged container has more device files than were chosen for it, so CUDA has yet to be told.
// The choice has the host's numbers. Nothing if it cannot be about these files.
std::optional<Visible> yet_to_choose(const HostGpus& host, const List& ids) {
  Visible found{.variable = cuda, .ids = ids, .is_unapplied = true};
  for (const std::string& id : ids) {
    const auto device = std::ranges::find(host.devices, id, &HostGpus::Device::id);
    if (is_uuid(id) ? !host.id_of(id) : device == host.devices.end()) return std::nullopt;
    found.entries.push_back(is_uuid(id) ? id : cat(device - host.devices.begin()));
  }
  return ids.size() < host.devices.size() ? std::optional(found) : std::nullopt;
}

std::optional<Visible> of_nvidia(const TextMap& variables, const HostGpus& host) {
  const char* outer = containers_choice(variables);
  const char* inner = value_of(variables, cuda);
  const auto without_outer = [&] {
    return inner != nullptr ? std::optional(on_host(host, cuda, inner)) : std::nullopt;
  };
  // A copy of the same list is meant for a container that is yet to start.
  if (outer == nullptr || (inner != nullptr && trim(outer) == trim(inner))) return without_outer();
  Visible chosen = outermost(container, outer);
  const bool has_instances = std::ranges::any_of(chosen.ids, [](const std::string& id) {
    return is_mig_instance(id) || id.find(':') != std::string::npos;
  });
  if (host.is_checked && !has_instances) {
    const bool is_applied = chosen.ids.size() == host.devices.size();
    if (!is_applied && inner != nullptr) return without_outer();
    if (!is_applied) return yet_to_choose(host, chosen.ids);
    for (std::size_t i = 0; i < chosen.ids.size(); ++i) {
      if (host.hides_some && !is_uuid(chosen.ids[i])) chosen.ids[i] = host.devices[i].id;
    }
  }
  if (inner != nullptr) return within_list(chosen, cuda, inner);
  chosen.variable = cuda;
  for (std::size_t i = 0; i < chosen.entries.size(); ++i) {
    if (!is_mig_instance(chosen.entries[i])) chosen.entries[i] = cat(i);
  }
  return chosen;
}

std::optional<Visible> of_amd(const TextMap& variables, const HostGpus& host) {
  const char* outer = value_of(variables, rocr);
  const char* name = value_of(variables, hip) != nullptr ? hip : cuda;
  const char* inner = value_of(variables, name);
  if (outer == nullptr)
    return inner != nullptr ? std::optional(on_host(host, name, inner)) : std::nullopt;
  Visible chosen = on_host(host, rocr, outer);
  if (inner == nullptr) return chosen;
  Visible found = within_list(chosen, name, inner);
  if (chosen.warning) found.warning = chosen.warning;
  return found;
}

// An empty one hides nothing.
const char* intels_mask(const TextMap& variables) {
  const char* mask = value_of(variables, level_zero);
  return mask != nullptr && !trim(mask).empty() ? mask : nullptr;
}

}  // namespace

std::span<const char* const> visibility_variables() { return all_variables; }

TextMap gpu_variables_in(World& world) {
  TextMap variables;
  for (const char* name : all_variables) {
    if (const char* value = world.variable(name)) variables[name] = value;
  }
  return variables;
}

std::int64_t count_listed_gpus(const TextMap& variables) {
  for (const std::string& vendor : vendors_with_variables(variables)) {
    if (const std::int64_t count = std::ssize(visible_gpus(variables, vendor)->ids)) return count;
  }
  return 0;
}

List vendors_with_variables(const TextMap& variables) {
  List vendors;
  const auto add_if = [&](bool is_set, const char* vendor) {
    if (is_set && !holds(vendors, vendor)) vendors.emplace_back(vendor);
  };
  add_if(value_of(variables, hip) != nullptr, "amd");
  add_if(value_of(variables, cuda) != nullptr || containers_choice(variables) != nullptr, "nvidia");
  add_if(value_of(variables, rocr) != nullptr, "amd");
  add_if(intels_mask(variables) != nullptr, "intel");
  return vendors;
}

std::optional<Visible> visible_gpus(const TextMap& variables, std::string_view vendor,
                                    const HostGpus& host) {
  if (vendor == "nvidia") return of_nvidia(variables, host);
  if (vendor == "amd") return of_amd(variables, host);
  const char* mask = intels_mask(variables);
  return mask != nullptr ? std::optional(on_host(host, level_zero, mask)) : std::nullopt;
}

const char* usual_variable(const Text& vendor) {
  if (vendor == "amd") return rocr;
  return vendor == "intel" ? level_zero : cuda;
}

}  // namespace roster
