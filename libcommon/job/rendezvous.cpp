#include "job/rendezvous.hpp"

#include <zlib.h>

#include "hostlist/name.hpp"
#include "job/network.hpp"
#include "job/reshape.hpp"
#include "job/task.hpp"
#include "text/strings.hpp"

namespace roster {
namespace {

// Below Linux's ephemeral ports.
constexpr std::int64_t lowest_port = 10000;
constexpr std::int64_t port_count = 32768 - lowest_port;
constexpr std::int64_t port_without_job = 29500;
// A part keeps clear of the thousand ports on either side, which neighbouring LSF jobs have.
constexpr std::int64_t nearest_part_port = 1009;
constexpr std::int64_t part_port_count = port_count - 2 * nearest_part_port + 1;

// What the user chose in the job's script holds on the hosts that it did not reach, too.
Text chosen(Job& job, const char* name) {
  const char* value = job.environment()[name];
  if (value == nullptr) value = job.setup().around_allocation().environment[name];
  if (value == nullptr || trim(value).empty()) return std::nullopt;
  job.notes().cite(name);
  return std::string(trim(value));
}

// On a platform these variables are the whole job's, whoever set them, so a part has others.
Text chosen_for_part(Job& job, const char* name) {
  return is_part_on_platform(job) ? std::nullopt : chosen(job, name);
}

std::int64_t port_in(const std::string& text) {
  return within("MASTER_PORT", [&] { return parse_integer(text, 1, UINT16_MAX); });
}

std::int64_t job_port(Job& job) {
  if (const Count told = job.number(ROSTER_FACT_MAIN_PORT)) return *told;
  const Text& id = job.text(ROSTER_FACT_JOB_ID);
  if (!id) {
    job.notes().cite("the default");
    return port_without_job;
  }
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(id->data()), id->size());
  const std::int64_t index = job.number(ROSTER_FACT_ARRAY_INDEX).value_or(0);
  job.notes().cite("the job's id");
  return lowest_port + (static_cast<std::int64_t>(sum) + index) % port_count;
}

bool proves_several_hosts(const Task& task) {
  return (task.size && task.local_size && task.size > task.local_size) ||
         (task.local_rank && task.rank != task.local_rank) || task.host_index > 0;
}

Text address_without_scheduler(Job& job) {
  const Task task = task_of(job);
  if (proves_several_hosts(task)) return std::nullopt;
  if (task.rank && task.size != 1 && !(task.size && task.local_size))
    job.warn("assuming that every task runs on this host; if not, set MASTER_ADDR");
  job.notes().cite("there is no scheduler");
  return "localhost";
}

const Text& told_by_launcher(Job& job) {
  return job.reported_of_task(ROSTER_TEXT_FACT(ROSTER_FACT_MAIN_HOST)).text;
}

Text job_address(Job& job) {
  if (const Text& told = told_by_launcher(job)) return told;
  const Allocation& allocation = job.allocation();
  if (const Reading* step = allocation.step(); step != nullptr && step->text(ROSTER_FACT_MAIN_HOST))
    return allocation.spelling(*step->text(ROSTER_FACT_MAIN_HOST));
  if (!allocation.is_cut() || (job.why_unnamed() && allocation.span().first_node == 0)) {
    if (const Text& told = job.text(ROSTER_FACT_MAIN_HOST)) return allocation.spelling(*told);
  }
  if (job.has_trait(ROSTER_TRAIT_NO_SCHEDULER)) return address_without_scheduler(job);
  if (job.why_unnamed() && allocation.nodes().size() == 1) return "localhost";
  if (allocation.nodes().empty() || job.why_unnamed()) return std::nullopt;
  job.notes().cite("the first node");
  return std::string(allocation.nodes().name(0));
}

// An address that is no node's name may be another interface of this one, so it passes.
Text check_rank_zero(Job& job, const std::string& address, bool users_own) {
  if (job.task_number(ROSTER_FACT_RANK) != 0 || told_by_launcher(job)) return std::nullopt;
  const Allocation& allocation = job.allocation();
  const Position here = allocation.here();
  const Position expected = HostMatcher().find(allocation.nodes().names(), address);
  if (!expected || expected == here) return std::nullopt;
  // A host that is not found among names may still be one of them; a user's choice stands then.
  if (!here && users_own) return std::nullopt;
  return cat("rank 0 runs on ",
             here ? allocation.nodes().name(*here) : "a host outside the job's nodes",
             ", but the other ranks will look for it on ", address,
             "; set MASTER_ADDR to rank 0's host, or launch it there");
}

// Rank 0 reports its own misplacement. The others can tell only where they know its host.
bool rank_zero_is_elsewhere(Job& job, std::uint32_t node) {
  const Task task = task_of(job);
  if (task.rank == 0) return false;
  if (task.local_rank == 0 && node == job.allocation().here()) return true;
  // A scheduler's step starts on its main host, and so does a torchrun that roster numbers.
  const bool starts_there = task.rank
                                ? told_by_launcher(job) || job.allocation().step() != nullptr ||
                                      job.number(ROSTER_FACT_ENCLOSING_NODES)
                                : job.environment()["NODE_RANK"] == nullptr;
  const Text expected = starts_there ? job_address(job) : std::nullopt;
  const Position first =
      expected ? HostMatcher().find(job.allocation().nodes().names(), *expected) : std::nullopt;
  return first && first != node;
}

Text doubt_of(Job& job, const std::string& address) {
  if (is_loopback(address)) {
    const Task task = task_of(job);
    const bool several =
        proves_several_hosts(task) || (task.size != 1 && find_launch(job).hosts > 1);
    return several ? Text(loopback_warning(address)) : std::nullopt;
  }
  const Position node = HostMatcher().find(job.allocation().nodes().names(), address);
  if (!node || !rank_zero_is_elsewhere(job, *node)) return std::nullopt;
  return cat("MASTER_ADDR is ", printable(address), ", but rank 0 runs on another node; unset it");
}

// One task says so for all.
bool listens_beside_other_parts(Job& job) {
  if (parts_in_force(job).empty() || job.record().task) return false;
  const Allocation& allocation = job.allocation();
  return !allocation.nodes().empty() && !allocation.share(0).whole() &&
         job.task_number(ROSTER_FACT_RANK).value_or(0) == 0;
}

}  // namespace

bool is_part_on_platform(Job& job) {
  return if_known(job, [&] {
    return !parts_in_force(job).empty() && job.has_trait(ROSTER_TRAIT_PLATFORM) &&
           job.allocation().is_cut() && !job.in_task();
  });
}

bool is_loopback(std::string_view address) {
  if (is_address(address))
    return address.starts_with("127.") || address == "::1" || address == "[::1]" ||
           address == "0.0.0.0";
  return equal_ignoring_case(first_label(address), "localhost");
}

std::string loopback_warning(const std::string& address) {
  return cat("MASTER_ADDR is ", printable(address),
             ", so on each of the launch's hosts the tasks will look for rank 0 on that same host; "
             "unset it");
}

Text users_main_address(Job& job) {
  const bool is_of_other_node = is_part_on_platform(job) && job.allocation().span().first_node > 0;
  return is_of_other_node ? std::nullopt : chosen(job, "MASTER_ADDR");
}

Text misplaced_rank_zero(Job& job) {
  return job.notes().quietly([&] {
    const Text own = chosen(job, "MASTER_ADDR");
    const Text address = own ? own : job_address(job);
    return address ? check_rank_zero(job, *address, own.has_value()) : std::nullopt;
  });
}

Text main_address(Job& job) {
  if (const Text fault = misplaced_rank_zero(job)) job.warn(*fault);
  Text own = users_main_address(job);
  if (!own) {
    Text address = job_address(job);
    // A launcher that was given the address has it in its final form.
    const bool is_final =
        !address || job.parameters().text("name_template") == nullptr ||
        (told_by_launcher(job) && job.launcher().plugin != job.scheduler().plugin);
    return is_final ? address : NameTemplate(job)(*address);
  }
  // The user's word stands, even where the rest of the job is broken. `run` has checked it.
  const Text doubt = if_known(job, [&] {
    return job.record().task && told_by_launcher(job) == own ? std::nullopt : doubt_of(job, *own);
  });
  if (doubt) job.warn(*doubt);
  return own;
}

Text name_that_may_not_resolve(Job& job) {
  const Allocation& allocation = job.allocation();
  const Position here = allocation.here();
  if (!here || job.record().task ||
      job.has_trait(ROSTER_TRAIT_NO_SCHEDULER | ROSTER_TRAIT_PLATFORM) ||
      chosen(job, "MASTER_ADDR") || NameTemplate(job).changes_names())
    return std::nullopt;
  const std::string_view name = allocation.nodes().name(*here);
  const std::string& own = job.setup().hostname();
  if (job_address(job) != name || is_address(name) || is_loopback(name) ||
      equal_ignoring_case(first_label(name), first_label(own)))
    return std::nullopt;
  return cat("the tasks will look for rank 0 on ", name,
             ", but that is only the scheduler's name for the host ", printable(own),
             "; if it does not resolve they will hang, so set MASTER_ADDR=", printable(own));
}

// Disjoint parts start at different places of the job, and the port follows from that place.
std::int64_t port_of_part(std::int64_t port, const Span& span, std::int64_t job_nodes) {
  constexpr std::int64_t fewest_on_a_node = 1024;
  const std::int64_t on_each =
      std::max(part_port_count / std::max<std::int64_t>(job_nodes, 1), fewest_on_a_node);
  const std::int64_t place = span.first_node * on_each + span.first_share.start(on_each);
  const std::int64_t offset = nearest_part_port + place % part_port_count;
  return lowest_port + (port + port_count - lowest_port + offset) % port_count;
}

std::int64_t main_port(Job& job) {
  if (const Text own = chosen_for_part(job, "MASTER_PORT")) {
    const std::int64_t port = port_in(*own);
    if (if_known(job, [&] { return listens_beside_other_parts(job); }))
      job.warn(
          "MASTER_PORT is set, so the parts that share this part's first node will all listen on ",
          port, "; unset it, and each gets its own");
    return port;
  }
  if (const Count told = job.task_number(ROSTER_FACT_MAIN_PORT)) return *told;
  const Allocation& allocation = job.notes().quietly([&]() -> auto& { return job.allocation(); });
  if (allocation.parts_text().empty()) return job_port(job);
  return port_of_part(job_port(job), allocation.span(), std::ssize(job.scheduler().reading.nodes));
}

}  // namespace roster
