// The host's side of the plugin ABI: runs one reader and collects what it reports.
#pragma once

#include <roster/plugin.h>

#include <functional>
#include <map>

#include "job/nodes.hpp"
#include "mca/parameters.hpp"
#include "world/exports.hpp"
#include "world/live.hpp"

namespace roster {

// What a reader said of one fact.
struct Reported {
  Count number;
  Text text;
  std::string source;
  Text error;
  Warnings warnings;
  bool askable = false;
};

struct Reading {
  int outcome = ROSTER_NOT_MINE;
  std::string explanation;
  Warnings warnings;

  std::map<int, Reported> facts;  // by the numbers that annotate() takes
  NodeTable nodes;
  Column cores;
  Column gpus;
  Column task_cores;
  std::map<std::uint32_t, std::int64_t> memory;

  // Of a start or a shell. Nothing stands for the command.
  std::vector<Text> words;
  std::vector<Variable> variables;

  const Reported& operator[](int fact) const;
  const Text& text(int fact) const { return (*this)[ROSTER_TEXT_FACT(fact)].text; }
  // Any of these ROSTER_TRAIT_* bits.
  bool has(int traits) const {
    return ((*this)[ROSTER_FACT_TRAITS].number.value_or(0) & traits) != 0;
  }
};

struct Surroundings {
  Environment& environment;
  const Parameters& parameters;
  const std::string& hostname;
};

Reading run_reader(const roster_reader& reader, const Surroundings& surroundings,
                   bool asked_by_name);

struct Inquiry {
  int wanted;
  // Whether a client may be run, given the flags of ask().
  std::function<bool(unsigned flags)> may_ask;
};

// Runs a start or a shell. Its programs are this machine's, also in a replay.
Reading run_starter(const roster_reader& reader, const Surroundings& surroundings,
                    const Inquiry& inquiry, const roster_launch& launch, LiveWorld& live,
                    bool asked_by_name);

// Runs an inquiry on what its reader has read, and puts what it learns there. No reference to a
// Reported or to a column is lost.
void run_inquiry(const roster_reader& reader, const Surroundings& surroundings,
                 const Inquiry& inquiry, Reading& reading);

}  // namespace roster
