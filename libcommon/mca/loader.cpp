#include "mca/loader.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "text/source.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// The sizes of version 1's tables. Later members must not raise them.
constexpr std::size_t plugin_bytes = offsetof(roster_plugin, readers) + sizeof(void*);
constexpr std::size_t reader_bytes = offsetof(roster_reader, data) + sizeof(void*);
constexpr std::size_t parameter_bytes = offsetof(roster_parameter, help) + sizeof(void*);

template <typename Item>
std::vector<const Item*> listed(const Item* const* items) {
  std::vector<const Item*> all;
  for (; items != nullptr && *items != nullptr; ++items) all.push_back(*items);
  return all;
}

void check_table(const Plugin& plugin) {
  const roster_plugin* table = plugin.table;
  if (table == nullptr) fail("it gave no table");
  if (table->abi_major != ROSTER_PLUGIN_ABI_MAJOR) {
    fail("it has ABI major ", table->abi_major, " and this roster has ", ROSTER_PLUGIN_ABI_MAJOR);
  }
  if (table->size < plugin_bytes) fail("its table is too short: ", table->size, " bytes");
  if (table->name == nullptr || table->version == nullptr)
    fail("its table lacks a name or version");
  for (const roster_reader* reader : plugin.readers()) {
    if (reader->size < reader_bytes || reader->name == nullptr || reader->read == nullptr) {
      fail("one of its readers is too short or incomplete");
    }
  }
  for (const roster_parameter* parameter : plugin.parameters()) {
    if (parameter->size < parameter_bytes || parameter->key == nullptr ||
        parameter->help == nullptr) {
      fail("one of its parameters is too short or incomplete");
    }
  }
}

std::vector<std::string> shared_objects(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) throw FileError(folder, errno);
  std::vector<std::string> files;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
  while (const dirent* entry = readdir(listing.get())) {
    if (std::string_view(entry->d_name).ends_with(".so")) files.emplace_back(entry->d_name);
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

std::vector<const roster_reader*> Plugin::readers() const { return listed(table->readers); }
std::vector<const roster_parameter*> Plugin::parameters() const {
  return listed(table->parameters);
}

Plugin open_plugin(const std::string& path) {
  return within("cannot load the plugin " + printable(path), [&] {
    std::unique_ptr<void, int (*)(void*)> library(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL),
                                                  dlclose);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    if (!library) fail(printable(dlerror(), 400));
    const auto query = reinterpret_cast<decltype(&roster_plugin_query)>(
        dlsym(library.get(), "roster_plugin_query"));
    if (query == nullptr) fail("it does not export roster_plugin_query");
    Plugin plugin{query(), path};
    check_table(plugin);
    std::ignore = library.release();
    return plugin;
  });
}

Loader::Loader(std::string_view search_path) {
  for (const std::string_view folder : split(search_path, ":")) folders_.emplace_back(folder);
}

void Loader::load(const std::string& folder, const std::string& file) {
  if (std::find(loaded_files_.begin(), loaded_files_.end(), file) != loaded_files_.end()) return;
  Plugin plugin = open_plugin(cat(folder, '/', file));
  loaded_files_.push_back(file);
  const bool known = std::any_of(plugins_.begin(), plugins_.end(), [&](const Plugin& other) {
    return std::string_view(other.table->name) == plugin.table->name;
  });
  if (!known) plugins_.push_back(std::move(plugin));
}

bool Loader::load_named(std::string_view name) {
  if (name.find('/') != std::string_view::npos) return false;
  const std::string file = cat("roster_", name, ".so");
  const auto folder =
      std::find_if(folders_.begin(), folders_.end(), [&](const std::string& candidate) {
        return access(cat(candidate, '/', file).c_str(), F_OK) == 0;
      });
  if (folder != folders_.end()) load(*folder, file);
  return folder != folders_.end();
}

void Loader::load_all(Warnings& warnings) {
  if (std::exchange(scanned_, true)) return;
  const auto or_warn = [&](const auto& attempt) {
    try {
      attempt();
    } catch (const Error& error) {
      warnings.push_back(cat(error.what(), "; skipped"));
    }
  };
  for (const std::string& folder : folders_) {
    or_warn([&] {
      for (const std::string& file : shared_objects(folder)) or_warn([&] { load(folder, file); });
    });
  }
}

}  // namespace roster
