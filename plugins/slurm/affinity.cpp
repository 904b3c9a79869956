#include "affinity.hpp"

#include <set>

namespace roster::plugin::slurm {
namespace {

using CpuIds = std::set<std::uint32_t>;

void add_mask(std::string_view mask, CpuIds& cpus) {
  const std::string text = lowered(mask);
  const std::string_view digits = std::string_view(text).substr(text.starts_with("0x") ? 2 : 0);
  for (std::uint32_t place = 0; place < digits.size(); ++place) {
    const std::size_t bits =
        std::string_view("0123456789abcdef").find(digits[digits.size() - 1 - place]);
    if (bits == std::string_view::npos) fail(excerpt(mask), " is no mask of CPUs");
    for (std::uint32_t bit = 0; bit < 4; ++bit) {
      if ((bits >> bit & 1U) != 0) cpus.insert(place * 4 + bit);
    }
  }
}

}  // namespace

// Slurm turns its own choice, and `--cpu-bind=cores` and its kin, into a mask for each task.
void report_affinity(const Host& host) {
  const Setting type = host.variable("SLURM_CPU_BIND_TYPE");
  if (!type || type.text() == "none") host.set(ROSTER_FACT_TRAITS, ROSTER_TRAIT_UNBOUND);
  const bool has_masks = type.text().ends_with("mask_cpu:");
  if (!has_masks && !type.text().ends_with("map_cpu:")) return;
  host.apart(ROSTER_TEXT_FACT(ROSTER_FACT_LAUNCH_CPUS), [&] {
    CpuIds cpus;
    host.variable("SLURM_CPU_BIND_LIST").parse([&](std::string_view list) {
      for (const std::string_view entry : split(list, ",")) {
        if (has_masks) {
          add_mask(entry, cpus);
        } else {
          cpus.insert(parse_integer(entry, 0));
        }
      }
    });
    host.set_text(ROSTER_FACT_LAUNCH_CPUS, format_ids({cpus.begin(), cpus.end()}));
  });
}

}  // namespace roster::plugin::slurm
