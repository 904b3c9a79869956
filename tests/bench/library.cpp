// Times the library beside libslurm and libpmix, after checking that their results are equal.
//
//   library FOLDER INPUT SIZE [benchmark flags]
//   library TOPOLOGY [benchmark flags]
//
// The names are in the file FOLDER/INPUT-SIZE.
#include <benchmark/benchmark.h>
#include <pmix_server.h>

#include <algorithm>
#include <iostream>

#include "../unit/slurm_peer.hpp"
#include "codec/codec.hpp"
#include "hostlist/expression.hpp"
#include "placement/place.hpp"
#include "seats/plan.hpp"
#include "text/strings.hpp"
#include "topology/hardware.hpp"

// The first members of PMIx's pmix_preg, through which its own clients decode a node map.
struct PmixRegexModule {
  const char* name;
  void* generate_node_regex;
  void* generate_ppn;
  pmix_status_t (*parse_nodes)(const char* regex, char*** names);
};
extern "C" const PmixRegexModule pmix_preg;

namespace roster {
namespace {

constexpr std::size_t machine_size = 160000;
constexpr std::size_t look_ups = 200;

void require(bool holds, std::string_view what) {
  if (!holds) fail("results differ: ", what);
}

void add(const std::string& name, std::function<void()> work) {
  benchmark::RegisterBenchmark(name.c_str(), [work = std::move(work)](benchmark::State& state) {
    while (state.KeepRunning()) work();
  })->Unit(benchmark::kMicrosecond);
}

// One input, in the forms that each library starts from.
struct Input {
  Input(const std::string& folder, const std::string& name, std::size_t size)
      : label(cat(name, '/', size)),
        path(cat(folder, '/', name, '-', size)),
        hosts(expand(read_all(*open_file(path), path))),
        folded(fold(hosts)),
        commas(hosts.lines()),
        index(hosts) {
    std::replace(commas.begin(), commas.end(), '\n', ',');
    commas.pop_back();
    for (const std::string_view host : hosts) names.emplace_back(host);
    for (std::size_t i = 0; i < look_ups; ++i)
      sought.push_back(names[(2 * i + 1) * size / (2 * look_ups)]);
  }

  Map place_ranks(Policy::Kind kind, int slots) const {
    Warnings warnings;
    NodeTable nodes;
    for (const std::string& name : names) nodes.add(name, slots);
    return place({{.policy = Policy{kind}}}, {[&]() -> const NodeTable& { return nodes; }}, nullptr,
                 warnings);
  }

  std::string label;
  std::string path;
  HostList hosts;
  std::string folded;
  std::string commas;
  NameIndex index;
  std::vector<std::string> names;
  std::vector<std::string> sought;
};
using Shared = std::shared_ptr<const Input>;

// Like libslurm, roster starts from separate names, and checks each.
std::string fold_names(const Input& input) {
  HostList hosts;
  for (const std::string& name : input.names) hosts.push(name);
  return fold(hosts);
}

void add_roster(const Shared& in) {
  require(expand(in->folded) == in->hosts, "roster's expand");
  add("expand/roster/" + in->label, [in] { benchmark::DoNotOptimize(expand(in->folded)); });
  add("fold/roster/" + in->label, [in] { benchmark::DoNotOptimize(fold_names(*in)); });
  add("find/roster/" + in->label, [in] {
    for (const std::string& name : in->sought)
      benchmark::DoNotOptimize(in->index.find(in->hosts, name));
  });
  const auto map = std::make_shared<Map>(in->place_ranks(Policy::Kind::slot, 1));
  require(decode(encode(*map)).names->list() == in->hosts, "roster's node map");
  add("nodemap/roster/" + in->label,
      [map] { benchmark::DoNotOptimize(decode(encode(*map)).names->list().size()); });
}

void add_slurm(const Shared& in) {
  const auto buffer = std::make_shared<std::string>(in->commas.size() + 1024, '\0');
  const auto fold_by_slurm = [in, buffer] {
    const SlurmList list("");
    for (const std::string& name : in->names) slurm_hostlist_push_host(list.get(), name.c_str());
    return std::string_view(buffer->data(), list.fold_into(*buffer));
  };
  const auto list = std::make_shared<SlurmList>(in->folded.c_str());
  require(list->expanded() == in->commas, "libslurm's expand");
  require(expand(fold_by_slurm()) == in->hosts, "libslurm's fold");
  for (const std::string& name : in->sought) {
    require(
        Position(slurm_hostlist_find(list->get(), name.c_str())) == in->index.find(in->hosts, name),
        "find");
  }
  add("expand/peer/" + in->label,
      [in, buffer] { SlurmList(in->folded.c_str()).expand_into(*buffer); });
  add("fold/peer/" + in->label, fold_by_slurm);
  add("find/peer/" + in->label, [in, list] {
    for (const std::string& name : in->sought) slurm_hostlist_find(list->get(), name.c_str());
  });
}

// Returns how many names came back in their place.
std::size_t round_trip_by_pmix(const Input& input) {
  char* regex = nullptr;
  char** names = nullptr;
  require(PMIx_generate_regex(input.commas.c_str(), &regex) == PMIX_SUCCESS &&
              pmix_preg.parse_nodes(regex, &names) == PMIX_SUCCESS,
          "libpmix failed");
  std::size_t right = 0;
  for (std::size_t i = 0; names[i] != nullptr; ++i) {
    right += i < input.names.size() && input.names[i] == names[i] ? 1 : 0;
    std::free(names[i]);
  }
  std::free(static_cast<void*>(names));
  std::free(regex);
  return right;
}

void add_pmix(const Shared& in) {
  add("nodemap/peer/" + in->label,
      [in] { require(round_trip_by_pmix(*in) == in->names.size(), "libpmix's node map"); });
}

void add_one_host(const Shared& in) {
  const std::string packed = encode(in->place_ranks(Policy::Kind::node, 48));
  const auto sum_ranks = [in, packed](bool visit_all) {
    const Map map = decode(packed);
    const std::uint32_t node = map.find_node(in->sought[look_ups / 2]).value_or(0);
    std::int64_t sum = 0;
    const auto take = [&](const Rank& rank) { sum += rank.node == node ? rank.rank : 0; };
    visit_all ? map.for_each_rank(take) : map.for_each_rank_on(node, take);
    return sum;
  };
  require(sum_ranks(true) == sum_ranks(false) && sum_ranks(false) > 0, "one host's ranks");
  add("onehost/roster/" + in->label, [sum_ranks] { benchmark::DoNotOptimize(sum_ranks(false)); });
  add("onehost/peer/" + in->label, [sum_ranks] { benchmark::DoNotOptimize(sum_ranks(true)); });
}

void run(const std::string& folder, const std::string& name, std::size_t size) {
  require(PMIx_server_init(nullptr, nullptr, 0) == PMIX_SUCCESS, "libpmix did not start");
  const Shared input = std::make_shared<Input>(folder, name, size);
  add_roster(input);
  if (name == "dense") add_one_host(input);
  if (size <= machine_size) {
    add_slurm(input);
    add_pmix(input);
  }
  benchmark::RunSpecifiedBenchmarks();
  PMIx_server_finalize();
}

// A task for each hardware thread.
void run_planning(const std::string& path) {
  Hardware hardware(read_all(*open_file(path), path), path);
  const Layout& layout = hardware.layout();
  const Demand demand{std::ssize(ids_in(layout.allowed)), std::nullopt, layout.allowed};
  add(cat("plan/", demand.tasks), [&] { benchmark::DoNotOptimize(plan_seats(layout, demand)); });
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace roster

int main(int count, char** words) try {
  benchmark::Initialize(&count, words);
  if (count == 2) {
    roster::run_planning(words[1]);
  } else if (count == 4) {
    roster::run(words[1], words[2], roster::parse_integer(words[3], 1));
  } else {
    roster::fail("usage: library FOLDER INPUT SIZE | TOPOLOGY [benchmark flags]");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
