#include "report/bind_text.hpp"

#include <array>
#include <set>

#include "report/json.hpp"
#include "seats/near.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

constexpr std::size_t screen_width = 80;
constexpr std::size_t label_width = 9;
constexpr std::size_t most_rows = 16;
constexpr std::string_view symbols =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::string counted(std::size_t count, const char* thing) {
  return cat(count, ' ', thing, count == 1 ? "" : "s");
}

std::string shortened(const std::string& text, std::size_t width) {
  return text.size() <= width ? text : text.substr(0, width - 3) + "...";
}

std::string tasks_named(const Ids& tasks) {
  return cat(tasks.size() == 1 ? "Task " : "Tasks ", shortened(format_ids(tasks), 40),
             tasks.size() == 1 ? " has " : " have ");
}

// Later lines are indented as far as the label reaches.
void write_wrapped(Writer& out, const std::string& label, const auto& words) {
  std::string line = label;
  for (const std::string_view word : words) {
    if (line.size() > label.size() && line.size() + 1 + word.size() > screen_width)
      out.write(std::exchange(line, padded("", label.size())), '\n');
    line += cat(line.size() > label.size() ? " " : "", word);
  }
  out.write(line, '\n');
}

void write_sentence(Writer& out, const std::string& text) {
  write_wrapped(out, "", split(text, " "));
}

class Picture {
 public:
  explicit Picture(const Binding& binding)
      : binding_(binding),
        layout_(binding.layout),
        cores_(cores_within(layout_, CpuSet().set())),
        marks_(most_bound_cpus) {
    std::vector<std::size_t> core_of(most_bound_cpus);
    for (const Core& core : cores_) {
      for (const std::uint32_t thread : core.threads) core_of[thread] = core.threads.front();
      marks_[core.threads.front()] = meet(set_of(core.threads), binding.demand.cpus) ? '.' : '-';
    }
    for (std::size_t task = 0; task < binding.seats.size(); ++task) {
      for (const Core& core : binding.seats[task].cores) {
        char& mark = marks_[core_of[core.threads.front()]];
        mark = mark == '.' ? symbols[task % symbols.size()] : '*';
      }
    }
  }

  void write(Writer& out) const {
    const auto& gpus = binding_.gpu_ids;
    out.write(counted(binding_.seats.size(), "task"), " on ",
              counted(cores_.size() - count('-'), "core"), " with ",
              gpus.empty() ? "no GPU" : counted(gpus.size(), "GPU"),
              ". Each mark is a core, and names its task.\n\n");
    for (const Cores& domain : split_by(cores_, &Core::domain)) write_domain(out, domain);
    out.write('\n');
    write_table(out);
    const List notes = binding_.kept ? List{cat("The CPUs stay as they are: ", *binding_.kept, '.')}
                                     : this->notes();
    if (!notes.empty()) out.write('\n');
    for (const std::string& note : notes) write_sentence(out, note);
  }

 private:
  std::size_t count(char mark) const { return std::ranges::count(marks_, mark); }

  // A blank parts the caches.
  void write_domain(Writer& out, const Cores& domain) const {
    constexpr std::size_t longest_word = 64;
    List words;
    for (const Cores& cache : split_by(domain, &Core::cache)) {
      for (std::size_t core = 0; core < cache.size(); ++core) {
        if (core % longest_word == 0) words.emplace_back();
        words.back() += marks_[cache[core].threads.front()];
      }
    }
    const CpuSet cpus = set_of(threads_of(domain));
    const auto is_beside = [&](const CpuSet& near) {
      return meet(near, cpus) && (layout_.domains.size() < 2 || (layout_.allowed & ~near).any());
    };
    for (std::size_t gpu = 0; gpu < binding_.gpu_ids.size(); ++gpu) {
      if (is_beside(binding_.demand.gpus[gpu]) && !binding_.gpu_ids[gpu].empty())
        words.push_back(" GPU " + shortened(binding_.gpu_ids[gpu], 15));
    }
    for (const Layout::Nic& nic : layout_.nics) {
      if (is_beside(nic.near)) words.push_back(' ' + shortened(printable(nic.name), 20));
    }
    const Ids numa = numa_nodes_of(layout_, domain);
    write_wrapped(out, padded(numa.empty() ? "cores" : cat("NUMA ", numa[0]), label_width), words);
  }

  void write_table(Writer& out) const {
    using Row = std::array<std::string, 6>;
    std::vector<Row> rows{{"task", "threads", "NUMA", "GPUs", "NIC", "CPUs"}};
    const auto cell = [](const std::string& text) {
      return text.empty() ? "-" : shortened(printable(text), 15);
    };
    for (std::size_t task = 0; task < std::min(binding_.seats.size(), most_rows); ++task) {
      const Seat& seat = binding_.seats[task];
      rows.push_back({task < 10 ? cat(task) : cat(task, " (", symbols[task], ')'),
                      cat(seat.cores.size()), cell(format_ids(numa_nodes_of(layout_, seat.cores))),
                      cell(join(gpus_of(binding_, seat), ",")), cell(seat.nic.value_or("")),
                      format_ids(threads_of(seat.cores))});
    }
    std::array<std::size_t, std::tuple_size_v<Row>> widths{};
    for (const Row& row : rows) {
      for (std::size_t at = 0; at + 1 < row.size(); ++at)
        widths[at] = std::max(widths[at], row[at].size() + 2);
    }
    for (const Row& row : rows) {
      std::string line;
      for (std::size_t at = 0; at < row.size(); ++at) line += padded(row[at], widths[at]);
      out.write(shortened(line, screen_width), '\n');
    }
    if (binding_.seats.size() > most_rows)
      out.write("and ", binding_.seats.size() - most_rows, " more, which --json lists\n");
  }

  Ids tasks_that(const auto& holds) const {
    Ids tasks;
    for (std::uint32_t task = 0; task < binding_.seats.size(); ++task) {
      if (holds(binding_.seats[task])) tasks.push_back(task);
    }
    return tasks;
  }

  List notes() const {
    const Demand& demand = binding_.demand;
    List notes;
    const auto of_cores = [&](char mark, const std::string& what) {
      if (const std::size_t cores = count(mark))
        notes.push_back(
            cat(counted(cores, "core"), " (", mark, cores == 1 ? ") is " : ") are ", what));
    };
    of_cores('.', demand.cores_per_task
                      ? cat("idle, since a task has ", *demand.cores_per_task, '.')
                      : "idle, since no GPU that a task uses is near.");
    of_cores('*', "shared, since there are more tasks than cores.");
    of_cores('-', "not to be used.");
    const auto of_tasks = [&](const char* what, const auto& holds) {
      if (const Ids tasks = tasks_that(holds); !tasks.empty())
        notes.push_back(tasks_named(tasks) + what);
    };
    of_tasks("no core near the GPU.", [&](const Seat& seat) {
      return seat.end_gpu > seat.first_gpu &&
             !meet(seat.near_its_gpus(demand), set_of(threads_of(seat.cores)));
    });
    of_tasks("cores both near the GPU and far from it.", [&](const Seat& seat) {
      const CpuSet cpus = set_of(threads_of(seat.cores));
      const CpuSet near = seat.near_its_gpus(demand);
      return meet(near, cpus) && meet(~near, cpus);
    });
    of_tasks("no network card in the same domain.", [&](const Seat& seat) {
      const auto nic = std::ranges::find(layout_.nics, seat.nic, &Layout::Nic::name);
      return nic != layout_.nics.end() && std::ranges::none_of(seat.cores, [&](const Core& core) {
               return distance(layout_, core, nic->near) <= 1;
             });
    });
    return notes;
  }

  const Binding& binding_;
  const Layout& layout_;
  Cores cores_;
  std::vector<char> marks_;  // at each core's first thread
};

}  // namespace

Ids numa_nodes_of(const Layout& layout, const Cores& cores) {
  std::set<std::uint32_t> nodes;
  for (const Core& core : cores) {
    if (core.domain < layout.domains.size()) nodes.insert(layout.domains[core.domain].numa);
  }
  return {nodes.begin(), nodes.end()};
}

List gpus_of(const Binding& binding, const Seat& seat) {
  List ids(binding.gpu_ids.begin() + seat.first_gpu, binding.gpu_ids.begin() + seat.end_gpu);
  std::erase(ids, "");
  return ids;
}

void write_binding_json(Writer& out, const Binding& binding) {
  out.write("{\"tasks\": [");
  for (std::size_t task = 0; task < binding.seats.size(); ++task) {
    const Seat& seat = binding.seats[task];
    List numa;
    for (const std::uint32_t node : numa_nodes_of(binding.layout, seat.cores))
      numa.push_back(cat(node));
    List gpus = gpus_of(binding, seat);
    for (std::string& id : gpus) id = json_string(id);
    out.write(task > 0 ? "," : "", "\n  {\"local_rank\": ", task, R"(, "cpus": ")",
              format_ids(threads_of(seat.cores)), R"(", "threads": )", seat.cores.size(),
              ", \"numa\": [", join(numa, ", "), "], \"gpus\": [", join(gpus, ", "),
              "], \"nic\": ", json_value(seat.nic), '}');
  }
  out.write("\n]}\n");
}

void write_binding_picture(Writer& out, const Binding& binding) { Picture(binding).write(out); }

}  // namespace roster
