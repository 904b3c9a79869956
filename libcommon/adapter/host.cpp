#include "adapter/host.hpp"

#include <cerrno>

namespace roster::plugin {
namespace {

class HostFile final : public Source {
 public:
  HostFile(const roster_host& table, std::string_view path) : table_(table), path_(path) {
    const int result = table.open_file(table.context, path_.c_str(), &file_);
    if (result != 0) throw FileError(path, -result);
  }
  ~HostFile() override { table_.close_file(table_.context, file_); }

  std::size_t read(char* buffer, std::size_t capacity) override {
    std::size_t got = 0;
    const int result = table_.read_file(table_.context, file_, buffer, capacity, &got);
    if (result != 0) throw FileError(path_, -result);
    return got;
  }

 private:
  const roster_host& table_;
  std::string path_;
  void* file_ = nullptr;
};

}  // namespace

std::optional<std::int64_t> Setting::number(std::int64_t least, std::int64_t most) const {
  if (!*this) return std::nullopt;
  return parse([&](std::string_view text) { return parse_integer(text, least, most); });
}

std::int64_t Host::check(std::int64_t result) const {
  if (result >= 0) return result;
  const char* why = table_.last_error(table_.context);
  fail(why != nullptr ? why : "the host failed");
}

Setting Host::variable(const std::string& name) const {
  return {name, table_.variable(table_.context, name.c_str())};
}

Setting Host::raw_variable(const std::string& name) const {
  return {name, table_.raw_variable(table_.context, name.c_str())};
}

Setting Host::any_variable(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (Setting found = variable(name)) return found;
  }
  return variable(*names.begin());
}

Setting Host::parameter(const std::string& key) const {
  return {key, table_.parameter(table_.context, key.c_str())};
}

std::string_view Host::hostname() const {
  const char* name = table_.hostname(table_.context);
  if (name != nullptr) return name;
  check(-1);
  return {};
}

std::int64_t Host::core_count() const { return check(table_.core_count(table_.context)); }

bool Host::has_cpu_quota() const {
  return ROSTER_HAS(&table_, cpu_quota) && check(table_.cpu_quota(table_.context)) > 0;
}

std::unique_ptr<Source> Host::open(std::string_view path) const {
  if (path.empty()) fail("expected the path of a file, found nothing");
  return std::make_unique<HostFile>(table_, path);
}

bool Host::can_open(const Setting& path) const {
  try {
    return path && open(path.text()) != nullptr;
  } catch (const FileError&) {
    return false;
  }
}

void Host::read_lines(const Setting& path, const LineVisitor& visit, Comments comments) const {
  if (const auto why = try_read_lines(path, visit, comments)) fail(*why);
}

std::optional<std::string> Host::try_read_lines(const Setting& path, const LineVisitor& visit,
                                                Comments comments) const {
  return path.parse([&](std::string_view file) -> std::optional<std::string> {
    std::unique_ptr<Source> source;
    try {
      source = open(file);
    } catch (const FileError& error) {
      return cat(path.name(), ": ", error.what());
    }
    LineReader(*source, file, comments).for_each(visit);
    return std::nullopt;
  });
}

std::int64_t Host::add_node_file(const Setting& path) const {
  cite(ROSTER_FACT_NODES, path.name());
  std::int64_t lines = 0;
  read_lines(path, [&](const Line& line) {
    add_node(line.text, line.repeats);
    lines += line.repeats;
  });
  if (lines == 0) fail(path.name(), ": ", file_label(path.text()), " names no host");
  return lines;
}

std::int64_t Host::add_node(std::string_view name, std::int64_t slots) const {
  return check(table_.add_node(table_.context, name.data(), name.size(), slots));
}

std::optional<std::int64_t> Host::find_node(std::string_view name) const {
  const std::int64_t node = table_.find_node(table_.context, name.data(), name.size());
  return node < 0 ? std::nullopt : std::optional(node);
}

void Host::add_turn(std::int64_t node, std::int64_t slots) const {
  check(table_.add_turn(table_.context, node, slots));
}

void Host::set_node(std::int64_t node, int fact, std::int64_t value) const {
  check(table_.set_node_number(table_.context, node, fact, value));
}

void Host::set(int fact, std::optional<std::int64_t> value) const {
  if (value) check(table_.set_number(table_.context, fact, *value));
}

void Host::set_text(int fact, std::string_view value) const {
  if (!value.empty()) check(table_.set_text(table_.context, fact, std::string(value).c_str()));
}

void Host::set_gpu_ids(const Ids& ids, const std::string& source) const {
  List each;
  for (const std::uint32_t id : ids) each.push_back(cat(id));
  set_text(ROSTER_FACT_GPU_IDS_HERE, join(each, ","));
  if (!ids.empty()) cite(ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE), source);
}

void Host::set_gpus_of_nodes(const std::vector<Ids>& nodes, const std::string& source) const {
  // The text travels to every task, in an environment variable.
  constexpr std::size_t most_bytes = 16 << 10;
  std::string runs;
  for (std::size_t node = 0, first = 0; node < nodes.size(); ++node) {
    set_node(static_cast<std::int64_t>(node), ROSTER_NODE_FACT_GPUS, std::ssize(nodes[node]));
    if (node + 1 < nodes.size() && nodes[node + 1] == nodes[node]) continue;
    runs += cat(format_ids(nodes[node]), '*', node + 1 - first, ';');
    first = node + 1;
  }
  if (runs.size() <= most_bytes) set_text(ROSTER_FACT_GPU_IDS_OF_NODES, runs);
  if (const Count here = find_node(hostname()); here && here < std::ssize(nodes))
    set_gpu_ids(nodes[*here], source);
  cite(ROSTER_FACT_GPUS_HERE, source);
  cite(ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE), source);
}

void Host::annotate(int fact, int kind, const std::string& text) const {
  if (ROSTER_HAS(&table_, annotate)) {
    check(table_.annotate(table_.context, fact, kind, text.c_str()));
  } else if (kind == ROSTER_NOTE_WARNING || kind == ROSTER_NOTE_ERROR) {
    warn(text);
  }
}

void Host::cite(int fact, const std::string& source) const {
  annotate(fact, ROSTER_NOTE_SOURCE, source);
}

void Host::apart(int fact, const std::function<void()>& read) const {
  try {
    read();
  } catch (const Error& error) {
    annotate(fact, ROSTER_NOTE_ERROR, error.what());
  }
}

void Host::tell(int fact, const Setting& setting, std::int64_t least, std::int64_t most) const {
  if (!setting) return;
  cite(fact, setting.name());
  apart(fact, [&] { set(fact, setting.number(least, most)); });
}

void Host::tell_text(int fact, const Setting& setting) const {
  if (setting) cite(ROSTER_TEXT_FACT(fact), setting.name());
  set_text(fact, setting.text());
}

void Host::keep_only(std::string_view path, const std::string& text) const {
  if (ROSTER_HAS(&table_, keep_only))
    check(table_.keep_only(table_.context, std::string(path).c_str(), text.c_str()));
}

void Host::can_ask_for(std::initializer_list<int> facts) const {
  for (const int fact : facts) annotate(fact, ROSTER_NOTE_ASKABLE, "");
}

bool Host::ask(const std::vector<std::string>& words, unsigned flags,
               const std::function<std::string(std::string_view reply)>& read) const {
  if (!can_ask()) return false;
  const auto pointers = null_ended(words);
  const char* reply = nullptr;
  std::size_t size = 0;
  const int result = table_.ask(table_.context, pointers.data(), flags, &reply, &size);
  if (result == -ENOENT) return false;
  const List shown(std::ranges::find_if(words, [](auto& word) { return !word.starts_with('-'); }),
                   words.end());
  within(cat('`', printable(join(shown, " ")), '`'), [&] {
    check(result);
    // A capture holds no reply that was refused, but its replay must give the same reason.
    constexpr std::string_view refused = "roster refused this reply: ";
    const auto keep = [&](const std::string& text) {
      check(table_.keep_only(table_.context, nullptr, text.c_str()));
    };
    try {
      const std::string_view text(reply, size);
      if (text.starts_with(refused)) fail(printable(text.substr(refused.size()), 400));
      keep(read(text));
    } catch (const Error& error) {
      keep(cat(refused, error.what()));
      throw;
    }
  });
  return true;
}

// A client may spell a PBS id with more or less of the server's name.
void Host::check_job(std::string_view told, std::string_view id) {
  if (cut(told, '.').first != cut(id, '.').first)
    fail("it tells of the job ", excerpt(told), ", and not of this one");
}

void Host::check_hosts(const List& told) const {
  std::vector<bool> is_told(ROSTER_HAS(&table_, add_file) ? table_.node_count : 0);
  for (const std::string& name : told) {
    if (const Count node = find_node(name); node && node < std::ssize(is_told))
      is_told[*node] = true;
  }
  if (const auto missing = std::count(is_told.begin(), is_told.end(), false); missing > 0)
    fail("it tells of other hosts, and lacks ", missing, " of this job's");
}

Outcome Host::read_task(const TaskVariables& names, bool raw) const {
  const auto number = [&](const char* name, std::int64_t least) -> std::optional<std::int64_t> {
    if (name == nullptr) return std::nullopt;
    return (raw ? raw_variable(name) : variable(name)).number(least);
  };
  const auto report = [&](int fact, const char* name, int size_fact, const char* size_name) {
    const auto index = number(name, 0);
    const auto size = number(size_name, 1);
    if (index && size && *index >= *size) {
      fail(name, " is ", *index, ", which is not below the ", *size, " of ", size_name);
    }
    set(fact, index);
    set(size_fact, size);
    if (index) cite(fact, name);
    if (size) cite(size_fact, size_name);
  };
  if (!number(names.rank, 0)) return not_mine(cat(names.rank, " is not set"));
  report(ROSTER_FACT_RANK, names.rank, ROSTER_FACT_SIZE, names.size);
  report(ROSTER_FACT_LOCAL_RANK, names.local_rank, ROSTER_FACT_LOCAL_SIZE, names.local_size);
  set(ROSTER_FACT_LAUNCH_NODE_RANK, number(names.host_index, 0));
  return done();
}

void Host::check_count(const Setting& stated, std::int64_t found, std::string_view what) const {
  if (const auto count = stated.number(); count && *count != found) {
    warn(stated.name(), " is ", *count, " but there are ", found, " ", what, "; using ", found);
  }
}

Outcome Host::no_job(const Setting& id, std::string_view list) const {
  if (id) {
    warn(id.name(), " is set but ", list,
         " is not, as in an ssh login to a job's node; that job is ignored");
  }
  return not_mine(cat(list, " is not set"));
}

}  // namespace roster::plugin
