// The host's side of the plugin ABI: runs one reader and collects what it reports.
#pragma once

#include <roster/plugin.h>

#include <functional>
#include <map>

#include "inherit/environment.hpp"
#include "job/nodes.hpp"
#include "mca/parameters.hpp"
#include "world/live.hpp"

namespace roster {

// One that a launcher is to be given, and that has to be written before it starts.
struct LaunchFile {
  std::string path;
  std::string text;
  std::int64_t repeats = 1;
};

struct Reading {
  int outcome = ROSTER_NOT_MINE;
  std::string explanation;
  Warnings warnings;

  ReportedFacts facts;
  NodeTable nodes;
  Column cores;
  Column gpus;
  Column task_cores;
  std::vector<std::int64_t> memory;  // of the first so many nodes; negative where not known

  // What it rests on: the parameters with their values, and the variables that were set.
  std::string parameters_read;
  List variables_read;

  // Of a start or a shell. Nothing stands for the command.
  std::vector<Text> words;
  std::vector<Variable> variables;
  std::vector<LaunchFile> files;

  const Reported& operator[](int fact) const;
  const Text& text(int fact) const { return (*this)[ROSTER_TEXT_FACT(fact)].text; }
  // Any of these ROSTER_TRAIT_* bits.
  bool has(int traits) const {
    return ((*this)[ROSTER_FACT_TRAITS].number.value_or(0) & traits) != 0;
  }
  bool is_granted() const { return !has(ROSTER_TRAIT_DECLARED | ROSTER_TRAIT_NO_SCHEDULER); }
};

// Refuses a number that is out of its fact's range.
void check_fact(int fact, std::int64_t value);
// Marks a task as broken if a rank is not below its size.
void check_task(Reading& reading);

struct Surroundings {
  Environment& environment;
  const Parameters& parameters;
  const std::string& hostname;
};

// How much of the allocation a reader is to report. A glance ends before the nodes.
enum class Extent : std::uint8_t {
  usual = 0,
  glance = ROSTER_EXTENT_GLANCE,
  whole_job = ROSTER_EXTENT_WHOLE_JOB,
  scripts = ROSTER_EXTENT_SCRIPTS
};

Reading run_reader(const roster_reader& reader, const Surroundings& surroundings,
                   bool asked_by_name, Extent extent = Extent::usual);

struct Inquiry {
  int wanted;
  // Whether a client may be run, given the flags of ask().
  std::function<bool(unsigned flags)> may_ask;
};

struct StartRequest {
  const roster_launch& launch;
  LiveWorld& live;  // programs are this machine's, also in a replay
  std::string file_prefix;
};

// Runs a start or a shell.
Reading run_starter(const roster_reader& reader, const Surroundings& surroundings,
                    const Inquiry& inquiry, const StartRequest& request, bool asked_by_name);

// Runs an inquiry on what its reader has read, and puts what it learns there. No reference to a
// Reported or to a column is lost.
void run_inquiry(const roster_reader& reader, const Surroundings& surroundings,
                 const Inquiry& inquiry, Reading& reading);

}  // namespace roster
