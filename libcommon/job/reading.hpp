// The host's side of the plugin ABI: runs one reader and collects what it reports.
#pragma once

#include <roster/plugin.h>

#include "job/model.hpp"
#include "mca/parameters.hpp"
#include "world/world.hpp"

namespace roster {

// Facts that wait until it is known which node this host is.
struct FactsHere {
  Text node;
  Text node_guess;
  Count cores;
  Count gpus;
};

struct Reading {
  int outcome = ROSTER_NOT_MINE;
  std::string explanation;
  Warnings warnings;
  Allocation allocation;
  FactsHere here;
  Task task;
};

struct Surroundings {
  World& world;
  const Parameters& parameters;
  const std::string& hostname;
};

Reading run_reader(const roster_reader& reader, const Surroundings& surroundings,
                   bool asked_by_name);

}  // namespace roster
