#include "pmix_scheduler.hpp"

#include <dlfcn.h>
#include <roster/plugin.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): this runs before PMIx starts its threads

struct Reading {
  const roster_plugin* plugin;
  std::string hostname;
  std::vector<ScheduledNode> nodes;
  std::string explanation = "the plugin reads no allocation";
};

Reading& reading_of(void* context) { return *static_cast<Reading*>(context); }

const char* variable(void*, const char* name) noexcept { return std::getenv(name); }

const char* default_of(void* context, const char* key) noexcept {
  const roster_parameter* const* declared = reading_of(context).plugin->parameters;
  for (; declared != nullptr && *declared != nullptr; ++declared) {
    if (std::strcmp((*declared)->key, key) == 0) return (*declared)->default_value;
  }
  return nullptr;
}

int open_file(void*, const char* path, void** file) noexcept {
  *file = std::fopen(path, "re");
  return *file != nullptr ? 0 : -errno;
}

int read_file(void*, void* file, char* buffer, size_t capacity, size_t* got) noexcept {
  *got = std::fread(buffer, 1, capacity, static_cast<FILE*>(file));
  return std::ferror(static_cast<FILE*>(file)) != 0 ? -EIO : 0;
}

int64_t find_node(void* context, const char* name, size_t length) noexcept {
  const std::vector<ScheduledNode>& nodes = reading_of(context).nodes;
  for (std::int64_t index = 0; index < std::ssize(nodes); ++index) {
    if (nodes[index].name == std::string_view(name, length)) return index;
  }
  return -1;
}

int64_t add_node(void* context, const char* name, size_t length, int64_t slots) noexcept {
  std::vector<ScheduledNode>& nodes = reading_of(context).nodes;
  const std::int64_t known = find_node(context, name, length);
  if (known >= 0) {
    nodes[known].slots += slots;
    return known;
  }
  nodes.push_back({{name, length}, slots});
  return std::ssize(nodes) - 1;
}

// This host needs only nodes and slots, and lets every other fact pass.
roster_host host_for(Reading& reading) {
  return {.abi_major = ROSTER_PLUGIN_ABI_MAJOR,
          .size = sizeof(roster_host),
          .context = &reading,
          .asked_by_name = 1,
          .variable = variable,
          .raw_variable = variable,
          .parameter = default_of,
          .hostname = [](void* context) { return reading_of(context).hostname.c_str(); },
          .core_count = [](void*) -> int64_t { return sysconf(_SC_NPROCESSORS_ONLN); },
          .open_file = open_file,
          .read_file = read_file,
          .close_file = [](void*, void* file) { std::fclose(static_cast<FILE*>(file)); },
          .add_node = add_node,
          .find_node = find_node,
          .add_turn = [](void*, int64_t, int64_t) { return 0; },
          .set_node_number = [](void*, int64_t, int, int64_t) { return 0; },
          .set_number = [](void*, int, int64_t) { return 0; },
          .set_text = [](void*, int, const char*) { return 0; },
          .warn = [](void*,
                     const char* text) { return std::fprintf(stderr, "%s\n", text) < 0 ? -1 : 0; },
          .explain = [](void* context,
                        const char* text) noexcept { reading_of(context).explanation = text; },
          .last_error = [](void*) -> const char* { return std::strerror(errno); }};
}

const roster_plugin* load(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* query = library != nullptr ? dlsym(library, "roster_plugin_query") : nullptr;
  if (query == nullptr) throw std::runtime_error(dlerror());
  const roster_plugin* plugin = reinterpret_cast<decltype(&roster_plugin_query)>(query)();
  if (plugin->abi_major != ROSTER_PLUGIN_ABI_MAJOR)
    throw std::runtime_error(std::string(path) + " is built for another ABI");
  return plugin;
}

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

std::vector<ScheduledNode> ask_scheduler(const char* path, const std::string& hostname) {
  Reading reading{.plugin = load(path), .hostname = hostname};
  const roster_host host = host_for(reading);
  for (const roster_reader* const* reader = reading.plugin->readers; *reader != nullptr; ++reader) {
    if ((*reader)->role != ROSTER_ROLE_ALLOCATION) continue;
    const int outcome = (*reader)->read(*reader, &host);
    if (outcome == ROSTER_READ) return reading.nodes;
    if (outcome == ROSTER_BROKEN) break;
  }
  throw std::runtime_error(reading.explanation);
}
