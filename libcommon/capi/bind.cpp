// Tasks onto this host's cores, GPUs and network cards.
#include "launch/bind.hpp"

#include "capi/job.hpp"
#include "report/bind_text.hpp"
#include "text/strings.hpp"
#include "text/suggest.hpp"

using namespace roster;
using namespace roster::capi;

struct roster_binding {
  struct Task {
    std::int64_t threads;
    std::array<Text, 4> texts;  // in the order of roster_binding_text()'s names
  };
  std::vector<Task> tasks;
};

namespace {

Binding plan_binding(roster_job* job, int64_t tasks, int64_t cores_per_task, const char* cpus) {
  const auto chosen = [](std::int64_t value) {
    return value == ROSTER_UNKNOWN ? Count() : Count(value);
  };
  const BindChoices choices{chosen(tasks), chosen(cores_per_task), text_or_nothing(cpus)};
  return use(job, [&](Job& read) { return plan_for_host(read, choices); });
}

const roster_binding::Task& task_of(const roster_binding* binding, int64_t local_rank) {
  require(binding);
  check_index(local_rank, std::ssize(binding->tasks), "local rank");
  return binding->tasks[local_rank];
}

}  // namespace

roster_status roster_job_write_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                       const char* cpus, int json, roster_sink sink, void* data) {
  return guarded([&] {
    write_to(sink, data, [&](Writer& out) {
      (json != 0 ? write_binding_json : write_binding_picture)(
          out, plan_binding(job, tasks, cores_per_task, cpus));
    });
  });
}

roster_status roster_job_plan_binding(roster_job* job, int64_t tasks, int64_t cores_per_task,
                                      const char* cpus, roster_binding** binding) {
  return guarded([&] {
    require(binding);
    const Binding plan = plan_binding(job, tasks, cores_per_task, cpus);
    auto made = std::make_unique<roster_binding>();
    for (const Seat& seat : plan.seats) {
      made->tasks.push_back(
          {std::ssize(seat.cores),
           {format_ids(threads_of(seat.cores)), format_ids(numa_nodes_of(plan.layout, seat.cores)),
            join(gpus_of(plan, seat), ","), seat.nic}});
    }
    *binding = made.release();
  });
}

void roster_binding_destroy(roster_binding* binding) { delete binding; }

int64_t roster_binding_count(const roster_binding* binding) {
  return binding != nullptr ? std::ssize(binding->tasks) : ROSTER_UNKNOWN;
}

roster_status roster_binding_number(const roster_binding* binding, int64_t local_rank,
                                    const char* name, int64_t* number) {
  return guarded([&] {
    require(name, number);
    choose("number of a binding", name, {"threads"});
    *number = task_of(binding, local_rank).threads;
  });
}

roster_status roster_binding_text(const roster_binding* binding, int64_t local_rank,
                                  const char* name, const char** text) {
  return guarded([&] {
    require(name, text);
    if (std::string_view(name) == "threads")
      fail<UsageError>("'threads' is a number; call roster_binding_number()");
    const Text& found =
        task_of(binding, local_rank)
            .texts.at(choose("text of a binding", name, {"cpus", "numa", "gpus", "nic"}));
    *text = found ? found->c_str() : nullptr;
  });
}

roster_status roster_job_bind(roster_job* job, unsigned flags, roster_variable_visitor visit,
                              void* data) {
  return guarded([&] {
    Affinity affinity;
    const auto variables = change_environment(job, [&](Job& read, Changes& changes) {
      affinity =
          (flags & ROSTER_BIND_PART_ONLY) != 0
              ? keep_to_part(read, changes)
              : bind_self(read,
                          {(flags & ROSTER_BIND_OWN_GPUS) != 0,
                           (flags & ROSTER_BIND_PIN_THREADS) != 0, !users_thread_count(read)},
                          changes);
      changes.renew_copies_in_containers();
    });
    affinity.set(job->job);
    if (visit != nullptr) visit_variables(variables, visit, data);
  });
}
