#include "grant.hpp"

#include <charconv>
#include <cmath>

#include "adapter/time.hpp"
#include "adapter/xml.hpp"

namespace roster::plugin::sge {
namespace {

// A resource map grants ids of the site's choosing, such as "2 3" or "gpu2 gpu3".
void read_gpus(const Host& host) {
  for (const std::string_view name : split(host.parameter("ras_sge_gpu_resources").text(), ",")) {
    const Setting granted = host.variable(cat("SGE_HGR_", name));
    if (!granted) continue;
    List ids;
    for (const std::string_view id : split(granted.text(), " ,")) {
      const bool is_uuid = id.starts_with("GPU-") || id.starts_with("MIG-");
      ids.emplace_back(is_uuid ? id : id.substr(id.find_last_not_of("0123456789") + 1));
      if (ids.back().empty())
        fail(granted.name(), ": expected a GPU's number or UUID, found ", excerpt(id));
    }
    host.tell_text(ROSTER_FACT_GPU_IDS_HERE, Setting(granted.name(), join(ids, ",").c_str()));
    return;
  }
}

// Such as 1.5G. A capital stands for a power of 1024, and a small letter for one of 1000.
std::int64_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view unit(end, text.end());
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(lower(unit[0])) + 1;
  number *= std::pow(unit == lowered(unit) ? 1000 : 1024, power);
  const bool fits = error == std::errc() && unit.size() == std::min<std::size_t>(power, 1) &&
                    number >= 1 && number < 1e18;
  if (!fits) fail("expected a size such as 2G, found ", excerpt(text));
  return std::llround(number);
}

// The shepherd multiplies h_vmem by the slots on this host, unless it is counted once a job.
void read_memory(const Host& host) {
  const Setting spool = host.variable("SGE_JOB_SPOOL_DIR");
  if (!spool) return;
  const std::string path = cat(spool.text(), "/config");
  std::string needed;
  host.keep_only(path, needed);
  Count address_space;
  Count resident;
  std::int64_t slots = 1;
  bool once = false;
  const auto visit = [&](const Line& line) {
    const auto [name, value] = cut(line.text, '=');
    if (name == "host_slots") {
      slots = std::max<std::int64_t>(parse_integer(value, 0), 1);
    } else if (name == "h_vmem_is_consumable_job") {
      once = value != "0";
    } else if ((name == "h_vmem" || name == "h_rss") && value != "INFINITY") {
      (name == "h_rss" ? resident : address_space) = parse_size(value);
    } else {
      return;
    }
    host.keep_only(path, needed += cat(line.text, '\n'));
  };
  host.try_read_lines(Setting(spool.name(), path.c_str()), visit, Comments::keep);
  if (address_space && !once) *address_space *= std::min(slots, INT64_MAX / *address_space);
  host.set(ROSTER_FACT_MEMORY_HERE, least(address_space, resident));
  host.cite(ROSTER_FACT_MEMORY_HERE, "the limits in SGE_JOB_SPOOL_DIR");
}

// Returns what is needed of the reply, which lists all of the user's running jobs.
std::string read_end(const Host& host, std::string_view reply) {
  constexpr std::string_view job_tag = "<JB_job_number>";
  constexpr std::string_view start_tag = "<JAT_start_time>";
  constexpr std::string_view limit_tag = R"(<hard_request name="h_rt")";
  const std::string_view id = host.variable("JOB_ID").text();
  for (std::size_t at = reply.find(job_tag); at != std::string_view::npos;) {
    const std::size_t next = reply.find(job_tag, at + 1);
    const std::string_view job = reply.substr(at, next - at);
    at = next;
    const std::string task = element(job, "<tasks>");
    if (element(job, job_tag) != id ||
        (!task.empty() && task != host.variable("SGE_TASK_ID").text()))
      continue;
    const std::string limit = element(job, limit_tag);
    host.cite(ROSTER_FACT_END_TIME, "qstat's start time and h_rt");
    if (limit.empty() || limit == "INFINITY") return cat(job_tag, id);
    const std::int64_t start = parse_time(element(job, start_tag), "%Y-%m-%dT%T");
    host.set(ROSTER_FACT_END_TIME, start + parse_duration(limit));
    return cat(job_tag, id, start_tag, start, limit_tag, '>', limit);
  }
  fail("it does not list the job");
}

}  // namespace

void read_grant(const Host& host, bool in_task) {
  if (!in_task) host.tell_text(ROSTER_FACT_JOB_NAME, host.variable("JOB_NAME"));
  host.tell_text(ROSTER_FACT_QUEUE, host.variable("QUEUE"));
  host.tell_text(ROSTER_FACT_SUBMIT_DIR, host.variable("SGE_O_WORKDIR"));
  // Both name the job's own folder, JOB.TASK.QUEUE, unless the user has changed them.
  for (const char* name : {"TMP", "TMPDIR"}) {
    if (const Setting folder = host.variable(name);
        folder.text().find(cat('/', host.variable("JOB_ID").text(), '.')) != std::string_view::npos)
      host.tell_text(ROSTER_FACT_SCRATCH, folder);
  }
  // It marks a rerun, but does not count them.
  if (const Setting mark = host.variable("RESTARTED"); !in_task && mark.text() == "0")
    host.tell(ROSTER_FACT_RESTART_COUNT, mark);
  host.apart(ROSTER_TEXT_FACT(ROSTER_FACT_GPU_IDS_HERE), [&] { read_gpus(host); });
  host.apart(ROSTER_FACT_MEMORY_HERE, [&] { read_memory(host); });
  host.can_ask_for({ROSTER_FACT_END_TIME});
}

Outcome ask_for_end(const Host& host) {
  if (!host.any_variable({"SGE_JOB_SPOOL_DIR", "PE_HOSTFILE"})) return not_mine("there is no job");
  return done_if(host.ask({"qstat", "-s", "r", "-r", "-xml"}, 0,
                          [&](std::string_view reply) { return read_end(host, reply); }));
}

}  // namespace roster::plugin::sge
