#include "grant.hpp"

#include <charconv>
#include <cmath>

#include "adapter/time.hpp"
#include "hostlist/name.hpp"

namespace roster::plugin::lsf {
namespace {

double parse_real(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_in_range = number >= 0 && number <= INT32_MAX;
  if (error != std::errc() || end != text.end() || !is_in_range)
    fail("expected a number, found ", excerpt(text));
  return number;
}

// As clients take it: "7", or "7[3]" in an array.
std::string id_for_clients(const Host& host) {
  const std::string_view id = host.variable("LSB_JOBID").text();
  if (!all_digits(id)) return "";
  const std::string_view index = host.variable("LSB_JOBINDEX").text();
  return all_digits(index) && index != "0" ? cat(id, '[', index, ']') : std::string(id);
}

// "Tue Dec 29 14:44:57", in the nearest year in which that day is a Tuesday, unless a year follows.
std::int64_t parse_event_time(const std::string& text) {
  constexpr const char* format = "%a %b %d %T %Y";
  if (split(text, " ").size() != 4) return parse_time(text, format);
  constexpr std::string_view weekdays = "SunMonTueWedThuFriSat";
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  const int this_year = parts.tm_year + 1900;
  for (int step = 0; step < 56; ++step) {
    const int year = this_year + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
    const std::time_t time = parse_time(cat(text, ' ', year), format);
    localtime_r(&time, &parts);
    if (text.starts_with(weekdays.substr(3 * static_cast<std::size_t>(parts.tm_wday), 3)))
      return time;
  }
  fail("expected a date, found ", excerpt(text));
}

struct Event {
  std::string time;
  List hosts;
};

// "TIME: Started on <a>, ...", or with tasks: "TIME: [3] started 3 Task(s) on Host(s) <2*a> <b>,
// ...".
std::optional<Event> as_start(std::string_view line) {
  const std::size_t end = line.find(": ");
  if (end == std::string_view::npos || line.find('<') < end) return std::nullopt;
  std::string_view rest = line.substr(end + 2);
  if (rest.starts_with('[')) take_word(rest);
  const std::string verb = lowered(take_word(rest));
  if (verb != "started" && verb != "dispatched") return std::nullopt;
  Event event{std::string(line.substr(0, end))};
  for (const std::string_view word : split(cut(rest, ',').first, " ;")) {
    if (!word.starts_with('<')) continue;
    for (const std::string_view entry : split(word, "<>"))
      event.hosts.emplace_back(entry.substr(entry.rfind('*') + 1));
  }
  return event;
}

struct Limit {
  std::string_view amount;
  std::string_view unit;
  std::string_view host;  // for whose speed a time is given
};

// Limits stand in tables of two lines: "CORELIMIT MEMLIMIT", and then "0 M  3.9 G".
std::optional<Limit> find_limit(const std::vector<std::string_view>& lines, std::string_view name) {
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    if (!lines[at].ends_with("LIMIT")) continue;
    const auto names = split(lines[at], " ");
    const auto column = std::ranges::find(names, name);
    if (column == names.end()) continue;
    std::string_view values = lines[at + 1];
    Limit limit;
    for (auto each = names.begin(); each <= column; ++each) {
      limit = {take_word(values), take_word(values)};
      if (!trim(values).starts_with("of ")) continue;
      take_word(values);
      limit.host = take_word(values);
    }
    return limit;
  }
  return std::nullopt;
}

void report_end(const Host& host, const Event& start, const Limit& limit, std::string& time) {
  if (limit.unit != "min") fail("expected RUNLIMIT in minutes, found ", excerpt(limit.unit));
  const std::int64_t seconds = parse_event_time(start.time);
  time = cat(seconds);
  host.set(ROSTER_FACT_END_TIME, seconds + std::llround(60 * parse_real(limit.amount)));
  if (limit.host.empty() || start.hosts.empty() || same_host(limit.host, start.hosts.front()))
    return;
  host.warn_of(ROSTER_FACT_END_TIME, "LSF's time limit is for a host as fast as ",
               printable(limit.host), "; assuming that the job's first host is no faster");
}

std::int64_t bytes_of(const Limit& limit) {
  const std::size_t power =
      limit.unit.size() == 1 ? std::string_view("KMGT").find(limit.unit) + 1 : 0;
  if (power == 0) fail("expected MEMLIMIT in K, M, G or T, found ", excerpt(limit.unit));
  return std::llround(std::min(parse_real(limit.amount) * std::pow(1024, power), 1e18));
}

// Of `bjobs -UF`, which also holds the job's command. Returns what a capture needs.
std::string read_reply(const Host& host, std::string_view reply) {
  const auto lines = split(reply, "\n");
  if (lines.empty() || !lines.front().starts_with("Job <")) fail("it does not list the job");
  const std::string_view id = cut(cut(lines.front(), '<').second, '>').first;
  Host::check_job(id, id_for_clients(host));
  std::optional<Event> start;
  for (const std::string_view line : lines) {
    auto event = as_start(line);
    if (event && (!start || !event->hosts.empty())) start = std::move(event);
  }
  if (!start) fail("it does not tell when the job started");
  host.check_hosts(start->hosts);

  std::string time = start->time;
  std::string tables;
  const auto report = [&](int fact, const char* name, const auto& read) {
    host.cite(fact, cat("bjobs' ", name));
    const auto limit = find_limit(lines, name);
    if (!limit) return;
    tables += cat(name, '\n', limit->amount, ' ', limit->unit, limit->host.empty() ? "" : " of ",
                  limit->host, '\n');
    host.apart(fact, [&] { within("bjobs", [&] { read(*limit); }); });
  };
  report(ROSTER_FACT_END_TIME, "RUNLIMIT",
         [&](const Limit& limit) { report_end(host, *start, limit, time); });
  report(ROSTER_FACT_MEMORY_PER_NODE, "MEMLIMIT",
         [&](const Limit& limit) { host.set(ROSTER_FACT_MEMORY_PER_NODE, bytes_of(limit)); });
  return cat("Job <", id, ">\n", time, ": Started on <", join(start->hosts, "> <"), ">\n", tables);
}

}  // namespace

// LSB_JOBINDEX is 0 outside an array. A requeued job has no mark, so its restarts are not known.
void read_grant(const Host& host) {
  host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("LSB_JOBNAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("LSB_QUEUE"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("LS_SUBCWD"));
  if (const Setting folder = host.variable("TMPDIR"); folder.text().ends_with(".tmpdir"))
    host.tell_text(ROSTER_FACT_SCRATCH, folder);
  if (const Setting index = host.variable("LSB_JOBINDEX"); index.text() != "0")
    host.tell(ROSTER_FACT_ARRAY_ELEMENT, index);
  host.can_ask_for({ROSTER_FACT_END_TIME, ROSTER_FACT_MEMORY_PER_NODE});
}

// bsub copies the environment, so both variables may be another job's, and must fit this host's
// list.
void read_gpus(const Host& host, std::int64_t nodes) {
  const auto listed = split(host.variable("CUDA_VISIBLE_DEVICES").text(), ",");
  if (listed.empty()) return;
  // Under a cgroup the list counts from 0, and this one has the machine's numbers.
  const Setting original = host.variable("CUDA_VISIBLE_DEVICES_ORIG");
  const auto ids = split(original.text(), ",");
  if (ids.size() >= listed.size() && std::ranges::all_of(ids, all_digits) &&
      std::ranges::all_of(listed, [&](auto entry) { return to_integer(entry) < std::ssize(ids); }))
    host.tell_text(ROSTER_FACT_GPU_IDS_HERE, original);

  // Such as "rusage[mem=4000.00:ngpus_physical=2.00/host]". A "+" joins unlike groups of hosts.
  const Setting request = host.variable("LSB_EFFECTIVE_RSRCREQ");
  if (request.text().find('+') != std::string_view::npos) return;
  for (const std::string_view item : split(request.text(), "[]:, ")) {
    const auto [name, value] = cut(item, '=');
    const auto [number, per] = cut(value, '/');
    const Count count = to_integer(cut(number, '.').first);
    if (name != "ngpus_physical" || (!per.empty() && per != "host") ||
        count != std::max(std::ssize(ids), std::ssize(listed)))
      continue;
    for (std::int64_t node = 0; node < nodes; ++node)
      host.set_node(node, ROSTER_NODE_FACT_GPUS, *count);
    host.cite(ROSTER_FACT_GPUS_HERE, request.name());
  }
}

Outcome ask_bjobs(const Host& host) {
  const std::string id = id_for_clients(host);
  if (id.empty()) return not_mine("LSB_JOBID is no job's id");
  return done_if(host.ask({"-LSB_BJOBS_*", "-LC_*", "-LANG*", "bjobs", "-UF", id}, 0,
                          [&](std::string_view reply) { return read_reply(host, reply); }));
}

}  // namespace roster::plugin::lsf
