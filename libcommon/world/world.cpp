#include "world/world.hpp"

#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "job/locate.hpp"
#include "text/strings.hpp"

namespace roster {

std::string value_sum(std::string_view value) {
  std::string sum;
  append_number(sum, crc32_z(0, reinterpret_cast<const Bytef*>(value.data()), value.size()), 8, 16);
  return sum;
}

const std::vector<std::string>& World::exported() {
  if (exported_) return *exported_;
  std::vector<std::string> ours;
  if (const char* listed = raw_variable(exported_names)) {
    const char* summed = raw_variable(exported_sums);
    const auto names = split(listed, ", ");
    const auto sums = split(summed != nullptr ? summed : "", ",");
    for (std::size_t i = 0; i < names.size(); ++i) {
      const char* value = raw_variable(std::string(names[i]));
      if (value != nullptr && (sums.size() != names.size() || sums[i] == value_sum(value))) {
        ours.emplace_back(names[i]);
      }
    }
  }
  return exported_.emplace(std::move(ours));
}

const char* World::variable(const std::string& name) {
  const auto& ours = exported();
  const bool is_ours = std::find(ours.begin(), ours.end(), name) != ours.end();
  return is_ours ? raw_variable(saved_prefix + name) : raw_variable(name);
}

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

LiveWorld::LiveWorld(const char* const* environment) {
  std::size_t bytes = 0;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    bytes += entries_.emplace_back(*environment).size() + 1;
  }
  environment_.reserve(bytes);
  for (std::string_view& entry : entries_) {
    const std::size_t start = environment_.size();
    environment_.append(entry) += '\0';
    entry = std::string_view(environment_).substr(start, entry.size());
  }
}

const char* LiveWorld::raw_variable(const std::string& name) {
  for (const std::string_view entry : entries_) {
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name)) {
      return entry.data() + name.size() + 1;
    }
  }
  return nullptr;
}

std::unique_ptr<Source> LiveWorld::open(const std::string& path) {
  // A variable must not make a set-uid host read, and quote, what its user cannot.
  if (is_privileged() && path != "-" && access(path.c_str(), R_OK) != 0)
    throw FileError(path, errno);
  return open_file(path);
}

std::string LiveWorld::hostname() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::vector<std::string> LiveWorld::addresses() { return interface_addresses(); }

const Cpus& LiveWorld::cpus() { return cpus_ ? *cpus_ : cpus_.emplace(discover_cpus()); }

std::int64_t LiveWorld::gpu_count() { return discover_gpus(); }

}  // namespace roster
