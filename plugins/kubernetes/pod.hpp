// What the readers of Kubernetes' kinds of jobs share.
#pragma once

#include "adapter/peers.hpp"

namespace roster::plugin::kubernetes {

// "train-2.train.default" has the stem "train", the index 2 and the domain ".train.default".
struct PodName {
  explicit PodName(std::string_view name);
  std::string with_index(std::int64_t other) const { return cat(stem, '-', other, domain); }

  std::string stem;
  Count index;
  std::string domain;
};

// Reports which job this is, and returns whether the host wants no more than that.
bool report_job(const Host& host, const std::string& name, int traits = traits_of_peers);

// The pods STEM-0 to STEM-N of `first`.
List numbered_names(const PodName& first, std::int64_t count);

// By RANK and WORLD_SIZE, where those count pods, or by what torchrun has made of them.
Peers pods_by_rank(const Host& host);

// Each is false where the pod is not of its kind.
bool read_pytorch_job(const Host& host);
bool read_trainer_job(const Host& host);
bool read_mpi_job(const Host& host);
bool read_volcano_job(const Host& host);

// The nodes of an Indexed Job, whose pods find each other only in their subdomain.
void name_indexed_pods(const Host& host, Peers& peers);

}  // namespace roster::plugin::kubernetes
