/* A host that knows only plugin.h: it loads one plugin and drives it from a made-up environment.
 *
 *   mockhost PLUGIN table
 *   mockhost PLUGIN read [--fail-from N] [--longer|--first|--shorter] [--reads] [NAME=VALUE]...
 *
 * The host's table is longer than today's, as long as version 1's, or shorter than that.
 * NAME=VALUE gives a variable or a parameter, and @PATH=TEXT a file. Every report of the plugin
 * is printed as one line. */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <roster/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { most_nodes = 64, most_files = 8, piece_bytes = 5 };

typedef struct {
  char** settings;
  const roster_plugin* plugin;
  int tells_reads;
  long calls;
  long fail_from; /* this call and all later ones fail; 0 for none */
  char nodes[most_nodes][256];
  int64_t node_count;
  const char* files[most_files]; /* what is left of each open one */
  int open_files;
} mock;

static int fails(mock* self) { return ++self->calls >= self->fail_from && self->fail_from > 0; }

static const char* look_up(const mock* self, const char* prefix, const char* name) {
  for (char** setting = self->settings; *setting != NULL; ++setting) {
    if (strncmp(*setting, prefix, strlen(prefix)) != 0) continue;
    const char* rest = *setting + strlen(prefix);
    if (strncmp(rest, name, strlen(name)) == 0 && rest[strlen(name)] == '=')
      return rest + strlen(name) + 1;
  }
  return NULL;
}

static const char* variable(void* self, const char* name) {
  if (((const mock*)self)->tells_reads) printf("variable %s\n", name);
  return fails(self) ? NULL : look_up(self, "", name);
}

static const char* parameter(void* context, const char* key) {
  mock* self = context;
  if (fails(self)) return NULL;
  const char* value = look_up(self, "", key);
  for (const roster_parameter* const* p = self->plugin->parameters; !value && p && *p; ++p) {
    if (strcmp((*p)->key, key) == 0) value = (*p)->default_value;
  }
  return value;
}

static const char* hostname(void* self) { return fails(self) ? NULL : "mock"; }
static int64_t core_count(void* self) { return fails(self) ? -1 : 6; }

static int open_file(void* context, const char* path, void** file) {
  mock* self = context;
  if (fails(self)) return -EIO;
  const char* text = look_up(self, "@", path);
  if (text == NULL) return -ENOENT;
  for (int i = 0; i < most_files; ++i) {
    if (self->files[i] != NULL) continue;
    self->files[i] = text;
    *file = (void*)&self->files[i];
    ++self->open_files;
    return 0;
  }
  return -EMFILE;
}

/* Tiny pieces, so that lines and numbers are split. */
static int read_file(void* self, void* file, char* buffer, size_t capacity, size_t* got) {
  if (fails(self)) return -EIO;
  const char** rest = (const char**)file;
  *got = strnlen(*rest, capacity < piece_bytes ? capacity : piece_bytes);
  memcpy(buffer, *rest, *got);
  *rest += *got;
  return 0;
}

static void close_file(void* self, void* file) {
  *(const char**)file = NULL;
  --((mock*)self)->open_files;
}

static int64_t find_node(void* context, const char* name, size_t length) {
  const mock* self = context;
  for (int64_t i = 0; i < self->node_count; ++i) {
    if (strlen(self->nodes[i]) == length && memcmp(self->nodes[i], name, length) == 0) return i;
  }
  return -1;
}

static int64_t add_node(void* context, const char* name, size_t length, int64_t slots) {
  mock* self = context;
  if (fails(self) || length >= sizeof self->nodes[0] || self->node_count == most_nodes) return -1;
  printf("node %.*s %" PRId64 "\n", (int)length, name, slots);
  const int64_t known = find_node(self, name, length);
  if (known >= 0) return known;
  memcpy(self->nodes[self->node_count], name, length);
  return self->node_count++;
}

static int add_turn(void* self, int64_t node, int64_t slots) {
  return fails(self) || printf("turn %" PRId64 " %" PRId64 "\n", node, slots) < 0 ? -1 : 0;
}

static int set_node_number(void* self, int64_t node, int fact, int64_t value) {
  return fails(self) || printf("of %" PRId64 " %d %" PRId64 "\n", node, fact, value) < 0 ? -1 : 0;
}

static int set_number(void* self, int fact, int64_t value) {
  return fails(self) || printf("number %d %" PRId64 "\n", fact, value) < 0 ? -1 : 0;
}

static int set_text(void* self, int fact, const char* value) {
  return fails(self) || printf("text %d %s\n", fact, value) < 0 ? -1 : 0;
}

static int warn(void* self, const char* message) {
  return fails(self) || printf("warning %s\n", message) < 0 ? -1 : 0;
}

static int annotate(void* self, int fact, int kind, const char* text) {
  return fails(self) || printf("note %d %d %s\n", fact, kind, text) < 0 ? -1 : 0;
}

static int keep_only(void* self, const char* path, const char* text) {
  return fails(self) || printf("keep %s %zu\n", path, strlen(text)) < 0 ? -1 : 0;
}

static void explain(void* self, const char* message) {
  (void)self;
  printf("why %s\n", message);
}

static const char* last_error(void* self) {
  (void)self;
  return "the mock host failed on purpose";
}

static void print_table(const roster_plugin* plugin) {
  printf("plugin %" PRIu32 " %d %s %s\n", plugin->abi_major, plugin->size >= sizeof *plugin,
         plugin->name, plugin->version);
  for (const roster_reader* const* r = plugin->readers; *r; ++r) {
    printf("reader %d %" PRId32 " %s\n", (*r)->size >= sizeof **r && (*r)->read, (*r)->role,
           (*r)->name);
  }
  for (const roster_parameter* const* p = plugin->parameters; p && *p; ++p) {
    printf("parameter %d %" PRId32 " %s %s\n", (*p)->size >= sizeof **p, (*p)->type, (*p)->key,
           (*p)->help);
  }
}

static void run_reader(const roster_plugin* plugin, const roster_reader* reader, char** words) {
  mock self = {.plugin = plugin};
  struct {
    roster_host host;
    char later_members[64];
  } table = {{ROSTER_PLUGIN_ABI_MAJOR,
              sizeof(roster_host),
              &self,
              0,
              variable,
              variable,
              parameter,
              hostname,
              core_count,
              open_file,
              read_file,
              close_file,
              add_node,
              find_node,
              add_turn,
              set_node_number,
              set_number,
              set_text,
              warn,
              explain,
              last_error,
              annotate,
              keep_only,
              NULL,
              0},
             {0}};
  memset(table.later_members, 0xff, sizeof table.later_members);
  for (; *words != NULL && strncmp(*words, "--", 2) == 0; ++words) {
    if (strcmp(*words, "--reads") == 0) self.tells_reads = 1;
    if (strcmp(*words, "--longer") == 0) table.host.size = sizeof table;
    if (strcmp(*words, "--first") == 0) {
      table.host.size = offsetof(roster_host, annotate);
      memset((char*)&table.host + table.host.size, 0xff, sizeof table.host - table.host.size);
    }
    if (strcmp(*words, "--shorter") == 0) table.host.size = offsetof(roster_host, add_node);
    if (strcmp(*words, "--fail-from") == 0 && words[1] != NULL)
      self.fail_from = strtol(*++words, NULL, 10);
  }
  self.settings = words;
  const int outcome = reader->read(reader, &table.host);
  printf("end %" PRId32 " %s %d %ld %d\n", reader->role, reader->name, outcome, self.calls,
         self.open_files);
}

int main(int count, char** words) {
  void* library = count >= 3 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  const roster_plugin* (*query)(void) = NULL;
  if (library != NULL) *(void**)&query = dlsym(library, "roster_plugin_query");
  if (query == NULL) {
    (void)fprintf(stderr, "usage: mockhost PLUGIN table|read [OPTION]... [NAME=VALUE]...\n");
    return 2;
  }
  const roster_plugin* plugin = query();
  if (strcmp(words[2], "table") == 0) {
    print_table(plugin);
  } else {
    for (const roster_reader* const* r = plugin->readers; *r; ++r)
      run_reader(plugin, *r, words + 3);
  }
  return 0;
}
