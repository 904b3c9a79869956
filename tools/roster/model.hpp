// The single values of the model, by their JSON keys.
#pragma once

#include <span>
#include <variant>

#include "job/job.hpp"

namespace roster::command {

struct ModelKey {
  std::string_view name;
  std::variant<Text, Count> (*read)(Job&);
};

std::span<const ModelKey> model_keys();

}  // namespace roster::command
