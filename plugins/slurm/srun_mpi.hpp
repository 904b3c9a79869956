// The value of srun's --mpi under which the tasks form one MPI world.
#pragma once

#include "adapter/start.hpp"

namespace roster::plugin::slurm {

struct MpiChoice {
  Text type;     // nothing where srun's own choice stands
  Text refusal;  // why srun cannot start this MPI
};

bool has_users_mpi_type(const Host& host);
MpiChoice choose_mpi(const Host& host, const Start& start);

// Empty if there is none, since each question only refines the line.
std::string reply_to(const Host& host, const List& question, unsigned flags);

// A value of `scontrol show config`; nothing if the controller does not answer.
Text configured(const Host& host, std::string_view key);

}  // namespace roster::plugin::slurm
