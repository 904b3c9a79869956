#include "job/counts.hpp"

#include "text/strings.hpp"

namespace roster {

CountRule CountRule::parse(std::string_view text) {
  const std::string word = lowered(text);
  if (word == "slots") return {Kind::slots};
  if (word == "cores") return {Kind::cores};
  if (word == "gpus") return {Kind::gpus};
  const std::int64_t number = to_integer(text).value_or(0);
  if (number < 1 || number > max_ranks) {
    fail<UsageError>("--count: expected slots, cores, gpus or a number from 1, found ",
                     excerpt(text));
  }
  return {Kind::fixed, number};
}

NodeCounts::NodeCounts(Job& job, CountRule rule, Position only)
    : nodes_(job.nodes()), rule_(rule), here_(job.allocation().here()) {
  if (rule.kind == CountRule::Kind::slots || rule.kind == CountRule::Kind::fixed) return;
  const char* what = rule.kind == CountRule::Kind::cores ? "cores" : "GPUs";
  if (rule.kind == CountRule::Kind::cores) {
    cores_.emplace(job);
  } else {
    gpus_.emplace(job);
  }
  here_count_ = of_this_host(job);
  assumed_ = here_count_.value_or(0);

  std::int64_t unknown = 0;
  std::int64_t total = 0;
  for (std::size_t node = only.value_or(0); node < (only ? *only + 1 : nodes_.size()); ++node) {
    unknown += known(node) ? 0 : 1;
    total += (*this)[node];
  }
  if (unknown > 0 && !here_count_) {
    fail("cannot tell how many ", what, " the nodes have, not even from this host; ", rule.advice);
  }
  if (total == 0) fail("the job has no ", what, "; ", rule.advice);
  if (unknown > 0 && !job.has_trait(ROSTER_TRAIT_EVERY_NODE)) {
    job.warn("the ", what, " of ", unknown, unknown == 1 ? " node" : " nodes",
             " are not known; assuming ", assumed_, ", as on this host");
  }
}

// A login or launch node says nothing of a compute node's cores.
Count NodeCounts::of_this_host(Job& job) const {
  if (gpus_ && job.allocation().share_here().empty()) {
    // This host is outside the part, whose nodes are taken to be like it.
    const Gpus gpus = job.notes().quietly([&] { return find_gpus(job); });
    if (!gpus.count) return std::nullopt;
    return job.allocation().share(0).of_rounding_up(std::ssize(gpus.origin.job_ids));
  }
  if (gpus_) return here_ ? (*gpus_)[*here_] : find_gpus(job).count;
  if (!here_) return std::nullopt;
  if (const Count granted = (*cores_)[*here_]) return granted;
  return core_limits(job, {.job = true}).usable();
}

Count NodeCounts::known(std::size_t node) const {
  if (rule_.kind == CountRule::Kind::slots) return nodes_.slots(node);
  if (rule_.kind == CountRule::Kind::fixed) return rule_.fixed;
  if (node == here_) return here_count_;
  return cores_ ? (*cores_)[node] : (*gpus_)[node];
}

}  // namespace roster
