// libFuzzer targets for each parser of roster's own. ROSTER_FUZZ_TARGET chooses one.
// An Error is a fine answer to any input; a crash, a leak or a broken round trip is not.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "adapter/xml.hpp"
#include "codec/codec.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/hostfile.hpp"
#include "job/capture.hpp"
#include "job/job_section.hpp"
#include "job/reading.hpp"
#include "launch/task.hpp"
#include "launch/variables.hpp"
#include "mca/selection.hpp"
#include "placement/place.hpp"
#include "report/bind_text.hpp"
#include "report/map_text.hpp"
#include "seats/plan.hpp"
#include "supervise/event.hpp"
#include "text/coding.hpp"
#include "text/idset.hpp"
#include "text/strings.hpp"
#include "world/capture.hpp"

namespace roster {
namespace {

// Larger inputs are legal, but would only make the fuzzer slow.
constexpr std::int64_t small = 3000;

void expect(bool holds) {
  if (!holds) std::abort();
}

// Whether brackets or ranges could stand for very many hosts without being refused outright.
bool may_be_huge(std::string_view text) {
  std::size_t digits = 0;
  for (const char c : cat(text, ' ')) {
    if (!is_digit(c) && digits > 3 && digits < 9) return true;
    digits = is_digit(c) ? digits + 1 : 0;
  }
  return std::count(text.begin(), text.end(), '[') > 4;
}

void fuzz_hostlist(std::string_view input) {
  if (input.find('/') != std::string_view::npos && may_be_huge(input)) return;
  const std::int64_t count = count_hosts(input);
  if (count > small) return;
  const HostList hosts = expand(input);
  expect(std::ssize(hosts) == count && expand(fold(hosts)) == hosts);
}

void fuzz_hostfile(std::string_view input) {
  if (may_be_huge(input)) return;
  NodeTable nodes;
  const auto add = [&](const Mention& mention) {
    nodes.add(mention.name, mention.slots);
    if (std::ssize(nodes) > small) fail("enough");
  };
  input.starts_with(',') ? read_host_option(input, add)
                         : read_host_file(*open_memory(input), "f", add);
}

void run_plugins(const Capture& capture) {
  static const Loader loader = [] {
    Loader all(std::getenv("ROSTER_FUZZ_PLUGINS"));  // NOLINT(concurrency-mt-unsafe)
    Warnings warnings;
    all.load_all(warnings);
    expect(warnings.empty() && !all.plugins().empty());
    return all;
  }();
  const auto world = replaying(capture);
  Environment environment(*world);
  Parameters parameters("");
  for (const auto& [key, value] : capture.parameters) parameters.offer(key, {value});
  for (const Plugin& plugin : loader.plugins()) {
    const Surroundings around{environment, parameters, capture.hostname};
    for (const roster_reader* reader : plugin.readers()) {
      if (reader->role == ROSTER_ROLE_INQUIRY) continue;
      const auto readers = plugin.readers();
      const auto inquiry = std::ranges::find(readers, ROSTER_ROLE_INQUIRY, &roster_reader::role);
      Reading reading = run_reader(*reader, around, false);
      for (const auto& [fact, told] : std::map(reading.facts)) {
        if (told.askable && inquiry != readers.end())
          run_inquiry(**inquiry, around, {static_cast<int>(fact), [](unsigned) { return true; }},
                      reading);
      }
    }
  }
}

// Slurm's and LSF's counts.
void fuzz_counts(std::string_view input) {
  const std::string text(input);
  run_plugins({.variables = {{"SLURM_JOB_NODELIST", "n[1-7]"},
                             {"SLURM_TASKS_PER_NODE", text},
                             {"SLURM_JOB_CPUS_PER_NODE", text},
                             {"LSB_MCPU_HOSTS", text},
                             {"MOAB_TASKMAP", text}},
               .hostname = "n1"});
  if (may_be_huge(input)) return;
  const Ids ids = parse_ids(input);
  expect(parse_ids(format_ids(ids)) == ids);
}

// Lines of NAME=VALUE, then after a form feed the file that "@" names.
void fuzz_schedulers(std::string_view input) {
  const auto [settings, file] = cut(input, '\f');
  Capture capture{.files = {{"@", std::string(file)},
                            {"/etc/hosts", std::string(file)},
                            {"@/input/config/resourceconfig.json", std::string(file)}},
                  .hostname = "n1",
                  .cpus = Cpus{.cores = {{0}}, .bound = {0}}};
  for (const std::string_view line : split(settings, "\n")) {
    const auto [name, value] = cut(line, '=');
    if (value.find('-') != std::string_view::npos && may_be_huge(value)) return;
    if (name == "HOSTNAME") capture.hostname = value;
    // A count of nodes makes as many names.
    const bool counts_nodes = name.find("NODE") != std::string_view::npos ||
                              name.ends_with("SIZE") || name.ends_with("COUNT") ||
                              name.ends_with("PROCESSES") || name.ends_with("nodes");
    if (counts_nodes && to_integer(trim(cut(value, ':').first)) > 9999) return;
    (name.starts_with("ras_") ? capture.parameters : capture.variables)[std::string(name)] = value;
  }
  run_plugins(capture);
}

void fuzz_qstat(std::string_view input) {
  run_plugins({.variables = {{"PBS_JOBID", "0"}, {"PBS_NODEFILE", "@"}},
               .files = {{"@", "fir1\nfir2\n"}},
               .replies = {{"qstat -f -F json 0", std::string(input)}},
               .hostname = "fir3"});
}

void fuzz_torque(std::string_view input) {
  if (may_be_huge(plugin::inside(input, "exec_host"))) return;
  run_plugins({.variables = {{"PBS_JOBID", "0"}, {"PBS_NODEFILE", "@"}, {"PBS_NP", "1"}},
               .files = {{"@", "gpu1\n"}},
               .replies = {{"qstat -x 0", std::string(input)}},
               .hostname = "gpu1"});
}

void fuzz_bjobs(std::string_view input) {
  run_plugins({.variables = {{"LSB_JOBID", "1"}, {"LSB_MCPU_HOSTS", "ash4 2"}},
               .replies = {{"bjobs -UF 1", std::string(input)}},
               .hostname = "ash4"});
}

void fuzz_oarstat(std::string_view input) {
  run_plugins({.variables = {{"OAR_JOB_ID", "2"}, {"OAR_NODEFILE", "@"}, {"OAR_ARRAY_INDEX", "1"}},
               .files = {{"@", "gpu1\n"}},
               .replies = {{"oarstat -J -fj 2", std::string(input)}},
               .hostname = "gpu1"});
}

void fuzz_scontrol(std::string_view input) {
  if (input.find('[') != std::string_view::npos && may_be_huge(input)) return;
  run_plugins({.variables = {{"SLURM_JOB_ID", "4411"},
                             {"SLURM_JOB_NODELIST", "ash07"},
                             {"SLURM_JOB_CPUS_PER_NODE", "1"},
                             {"SLURM_CPUS_PER_TASK", "2"},
                             {"SLURM_GPUS", "1"},
                             {"SLURM_MEM_PER_CPU", "1"},
                             {"SLURM_MEM_PER_NODE", "1"}},
               .replies = {{"scontrol -d show job 4411", std::string(input)}},
               .hostname = "ash07"});
}

// The task map, then after a form feed R.
void fuzz_flux(std::string_view input) {
  const auto [task_map, resources] = cut(input, '\f');
  if (may_be_huge(resources)) return;
  run_plugins({.variables = {{"FLUX_JOB_ID", "f"},
                             {"FLUX_JOB_NNODES", "2"},
                             {"FLUX_JOB_SIZE", "5"},
                             {"FLUX_TASK_RANK", "3"}},
               .replies = {{"flux job taskmap f", std::string(task_map)},
                           {"flux job info f R", std::string(resources)},
                           {"flux job info f jobspec", std::string(resources)}},
               .hostname = "n1"});
}

void fuzz_pbs_conf(std::string_view input) {
  run_plugins({.variables = {{"PBS_JOBID", "7"}, {"PBS_TASKNUM", "00000002"}},
               .files = {{"/etc/pbs.conf", std::string(input)}, {"/h/aux/7", "n1\n"}},
               .hostname = "n1"});
}

// As a user's host file, and as LSF's.
void fuzz_rankfile(std::string_view input) {
  run_plugins({.variables = {{"LSB_MCPU_HOSTS", "a 2 b 2"}, {"LSB_DJOB_RANKFILE", "@"}},
               .files = {{"@", std::string(input)}},
               .hostname = "a"});
  if (may_be_huge(input)) return;
  NodeTable nodes;
  for (const char* name : {"a", "b"}) nodes.add(name, 4);
  const Pool pool{.nodes = [&]() -> const NodeTable& { return nodes; },
                  .is_job = true,
                  .open = [&](const std::string& /*path*/) { return open_memory(input); }};
  Warnings warnings;
  expect(place({{.hostfile = "f"}}, pool, nullptr, warnings).size() <= nodes.total_slots());
}

void check_round_trip(Map map) {
  if (std::ssize(*map.names) > small || map.size() > small) return;
  const auto as_json = [](const Map& of) {
    std::string text;
    Writer out([&](std::string_view piece) { text += piece; });
    write_map(out, of, "json", std::nullopt, nullptr);
    out.flush();
    return text;
  };
  const std::string json = as_json(map);
  NameSet distinct;
  for (std::uint32_t node = 0; node < map.names->size(); ++node) {
    expect(map.names->at(node) == map.names->list()[node]);
    map.for_each_rank_on(node, [&](const Rank& rank) { expect(map.rank(rank.rank).node == node); });
    map.find_node(map.names->at(node));
    distinct.intern(map.names->at(node));
  }
  expect(distinct.size() == map.names->size() && as_json(decode(encode(map))) == json);
  map.set_head("a-new-head");
  expect(map.names->size() == static_cast<std::size_t>(map.slots.size()));
}

// The checksum is made right, so that the fuzzer gets past it.
std::string with_checksum(std::string_view map) {
  std::string bytes(map);
  const std::int64_t sum = checksum_of(map);
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(sum >> shift);
  return bytes;
}

void fuzz_packed(std::string_view input) {
  if (input.starts_with('{')) {
    Warnings unknown_keys;
    check_round_trip(read_map_json(*open_memory(input), "f", unknown_keys));
    return;
  }
  check_round_trip(decode(with_checksum(input)));
}

// No hwloc has vouched for a capture's machine.
void plan_on(const Layout& layout, std::size_t dice) {
  Demand demand{static_cast<std::int64_t>(dice % 11 + 1), dice % 3 == 0 ? Count(2) : Count(),
                layout.allowed};
  for (const Layout::Gpu& gpu : layout.gpus) demand.gpus.push_back(gpu.near);
  const Binding binding{layout, demand, List(demand.gpus.size(), "0"), plan_seats(layout, demand)};
  for (const Seat& seat : binding.seats)
    expect(!seat.cores.empty() && !meet(set_of(threads_of(seat.cores)), ~layout.allowed));
  Writer out([](std::string_view) {});
  write_binding_picture(out, binding);
}

void fuzz_capture(std::string_view input) {
  if (may_be_huge(input.substr(std::min(input.find("machine"), input.size())))) return;
  const Capture capture = read_capture(*open_memory(input), "f");
  const std::string written = write_capture(capture);
  try {
    expect(write_capture(read_capture(*open_memory(written), "f")) == written);
  } catch (const Error&) {
    expect(false);
  }
  if (capture.layout) plan_on(*capture.layout, input.size());
}

// Makes the checksums right: the record's own, and that of the packed map in it.
Record record_of(const char* version, std::string_view body) {
  std::string bytes;
  append_varint(bytes, checksum_of(body));
  Record record = read_record(version + base64_encoded(cat(bytes, body)));
  if (!record.job) return record;
  std::string& nodes = record.job->nodes;
  if (const std::size_t map = nodes.find("\x89RMP"); map != std::string::npos)
    nodes.replace(map, nodes.size(), with_checksum(nodes.substr(map, nodes.size() - map - 4)));
  return record;
}

bool is_huge(const JobSection& job) {
  try {
    const auto [map, columns] = unpack_nodes(job.nodes);
    return map.slots.size() > small || map.size() > small ||
           std::ranges::any_of(columns, [](auto& column) { return column.size() > small; });
  } catch (const Error&) {
    return false;
  }
}

// The bits of `dice` choose the host, the rank, and what else the environment has. run.py makes its
// seeds in the same Slurm job.
Capture process_of(unsigned dice) {
  Capture process{.hostname = (dice & 1U) != 0 ? "n2" : "n1",
                  .cpus = Cpus{{{0, 4}, {1, 5}, {2, 6}, {3, 7}}, parse_ids("0-7")},
                  .machine = {.cores = 4, .threads = 8, .gpus = 2, .gpu_vendor = "nvidia"},
                  .clock = 1};
  process.layout = flat_layout(*process.cpus);
  process.layout->domains = {{0, set_of({0, 1, 4, 5})}, {1, set_of({2, 3, 6, 7})}};
  for (const auto& domain : process.layout->domains) process.layout->gpus.push_back({domain.cpus});
  const std::string rank = cat(dice >> 1U & 3U);
  TextMap& variables = process.variables;
  variables = {{"ROSTER_RANK", rank}};
  if ((dice & 8U) != 0) {
    variables = {{"SLURM_JOB_ID", "7"},
                 {"SLURM_JOB_NODELIST", "n[1-2]"},
                 {"SLURM_TASKS_PER_NODE", "2(x2)"},
                 {"SLURM_JOB_CPUS_PER_NODE", "8(x2)"},
                 {"CUDA_VISIBLE_DEVICES", "0,1"}};
  }
  if ((dice & 16U) != 0) {
    variables.insert({{"SLURM_STEP_ID", "0"},
                      {"SLURM_STEP_NODELIST", "n[1-2]"},
                      {"SLURM_STEP_NUM_TASKS", "4"},
                      {"SLURM_PROCID", rank}});
  }
  if ((dice & 32U) != 0) process.flags["part"] = "1/2";
  return process;
}

JobOptions replay_of(const Capture& process, bool is_new_task) {
  const char* plugins = std::getenv("ROSTER_FUZZ_PLUGINS");  // NOLINT(concurrency-mt-unsafe)
  return {.environment = List(),
          .parameters = {{"mca_base_component_path", plugins}},
          .replay_text = write_capture(process),
          .record = !is_new_task,
          .arriving = is_new_task};
}

// As `roster task` does, so that `process` becomes the task's program.
void start_task(Capture& process) {
  Job job(replay_of(process, true));
  if (const auto& launch = job.environment().record().launch) identify_task(job, *launch);
  for (const auto& [name, value] : start_of_task(job, {"a", "++", "b"}).line.variables) {
    process.variables.erase(name);
    if (value) process.variables[name] = *value;
  }
}

// As `roster capture` and `roster exec --bind` do.
void use_job(const Capture& process) {
  Job job(replay_of(process, false));
  try {
    capture_of(job, user_variables());
  } catch (const Error&) {
    expect(false);
  }
  Changes changes = start_changes(job, nullptr);
  add_task_variables(job, std::nullopt, changes);
  bind_self(job, {.own_gpus = true}, changes);
  // `roster env` prints these names as shell code.
  for (const Variable& variable : std::move(changes).finish()) expect(is_identifier(variable.name));
}

// A byte that chooses the version and the process, and then the record without its version,
// checksum and base64.
void fuzz_record(std::string_view input) {
  if (input.empty()) return;
  const unsigned dice = static_cast<unsigned char>(input.front());
  const Record record = record_of(dice < 128 ? "2." : "1.", input.substr(1));
  if (record.job && is_huge(*record.job)) return;
  Capture process = process_of(dice);
  const std::string text = process.variables[record_variable] = write_record(record);
  expect(write_record(read_record(text)) == text);
  try {
    if ((dice & 64U) != 0) start_task(process);
    use_job(process);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a record may hold a message of any size
  }
}

// The first byte sets the size of the reads. The rest is tried as a stream, as a line with a right
// checksum, and as an event's data.
void fuzz_events(std::string_view input) {
  using namespace command;
  if (input.empty()) return;
  const std::size_t size = 1 + static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  const auto decode = [](std::string_view stream, std::size_t bytes) {
    std::pair<std::vector<Event>, std::string> found;
    EventDecoder decoder(
        "t", {[&](const Event& event) { found.first.push_back(event); },
              [&](std::string_view text) { found.second += text; }, [](std::int64_t) {}});
    for (std::size_t at = 0; at < stream.size(); at += bytes)
      decoder.take(stream.substr(at, bytes));
    decoder.take({});
    return found;
  };
  const std::string lines = EventEncoder("t", 7).encode(Event::Kind::output, input);
  expect(
      decode(lines, size) ==
      std::pair(std::vector<Event>{{Event::Kind::output, 7, std::string(input)}}, std::string()));
  expect(decode(input, size) == decode(input, input.size()));
  decode(cat(event_mark, 't', checksum_of(input), ' ', input, '\n'), size);
  const std::string bytes = to_bytes(from_bytes<TaskEnded>(input));
  expect(to_bytes(from_bytes<TaskEnded>(bytes)) == bytes);
}

}  // namespace
}  // namespace roster

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace roster;
  static const auto target =
      std::map<std::string, void (*)(std::string_view)>{
          {"hostlist", fuzz_hostlist},     {"counts", fuzz_counts},   {"hostfile", fuzz_hostfile},
          {"schedulers", fuzz_schedulers}, {"packed", fuzz_packed},   {"capture", fuzz_capture},
          {"qstat", fuzz_qstat},           {"flux", fuzz_flux},       {"pbs_conf", fuzz_pbs_conf},
          {"rankfile", fuzz_rankfile},     {"record", fuzz_record},   {"torque", fuzz_torque},
          {"bjobs", fuzz_bjobs},           {"oarstat", fuzz_oarstat}, {"scontrol", fuzz_scontrol},
          {"events", fuzz_events},
      }
          .at(std::getenv("ROSTER_FUZZ_TARGET"));  // NOLINT(concurrency-mt-unsafe)
  try {
    target({data, size});
  } catch (const Error& error) {
    expect(std::string_view(error.what()).size() < 1000);
  }
  return 0;
}
