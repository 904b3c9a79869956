// libslurm's host list, for the tests and benchmarks that compare with it.
#pragma once

#ifdef HAVE_LIBSLURM
#include <slurm/slurm.h>

#include <cstdlib>
#include <string>

// libslurm exports its fastest way to list every name, but its header does not declare it.
extern "C" ssize_t slurm_hostlist_deranged_string(decltype(slurm_hostlist_create("")), size_t,
                                                  char*);

class SlurmList {
 public:
  explicit SlurmList(const char* expression) : list_(slurm_hostlist_create(expression)) {}
  SlurmList(const SlurmList&) = delete;
  SlurmList& operator=(const SlurmList&) = delete;
  ~SlurmList() {
    if (list_ != nullptr) slurm_hostlist_destroy(list_);
  }

  auto get() const { return list_; }

  // These two return the length that they wrote into `buffer`.
  std::size_t expand_into(std::string& buffer) const {
    return slurm_hostlist_deranged_string(list_, buffer.size(), buffer.data());
  }
  std::size_t fold_into(std::string& buffer) const {
    return slurm_hostlist_ranged_string(list_, buffer.size(), buffer.data());
  }

  std::string expanded() const { return text(&SlurmList::expand_into); }
  std::string folded() const { return text(&SlurmList::fold_into); }

 private:
  std::string text(std::size_t (SlurmList::*write)(std::string&) const) const {
    if (list_ == nullptr) return "refused";
    std::string buffer(std::size_t{64} * (slurm_hostlist_count(list_) + 1), '\0');
    buffer.resize((this->*write)(buffer));
    return buffer;
  }

  decltype(slurm_hostlist_create("")) list_;
};
#endif
