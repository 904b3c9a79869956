#include "capi/job.hpp"

using namespace roster;
using namespace roster::capi;

namespace {

using From = JobOptions::Parameter::From;

roster_status add_parameter(roster_options* options, const char* key, const char* value,
                            From from) {
  return guarded([&] {
    require(options, key, value);
    options->job.parameters.push_back({key, value, from});
  });
}

}  // namespace

roster_status roster_options_create(roster_options** options) {
  return guarded([&] {
    require(options);
    *options = new roster_options;
  });
}

void roster_options_destroy(roster_options* options) { delete options; }

roster_status roster_options_set(roster_options* options, const char* key, const char* value) {
  return add_parameter(options, key, value, From::program);
}

roster_status roster_options_set_flag(roster_options* options, const char* key, const char* value) {
  return add_parameter(options, key, value, From::user);
}

roster_status roster_options_set_default(roster_options* options, const char* key,
                                         const char* value) {
  return add_parameter(options, key, value, From::preset);
}

roster_status roster_options_set_environment(roster_options* options,
                                             const char* const* environment) {
  return guarded([&] {
    require(options);
    const auto entries = listed(environment);
    options->job.environment = std::vector<std::string>(entries.begin(), entries.end());
  });
}

roster_status roster_options_set_user(roster_options* options, uint32_t uid, uint32_t gid,
                                      const uint32_t* groups, size_t group_count) {
  return guarded([&] {
    require(options);
    if (group_count > 0) require(groups);
    options->job.user = User{uid, gid, std::vector<gid_t>(groups, groups + group_count)};
  });
}

roster_status roster_options_set_replay(roster_options* options, const char* path, int here) {
  return guarded([&] {
    require(options, path);
    options->job.replay_path = path;
    options->job.replay_text.reset();
    options->job.here = here != 0;
    options->job.own_clock = false;
  });
}

roster_status roster_options_set_replay_text(roster_options* options, const char* yaml,
                                             unsigned flags) {
  return guarded([&] {
    require(options, yaml);
    options->job.replay_text = yaml;
    options->job.replay_path.reset();
    options->job.here = (flags & ROSTER_REPLAY_HERE) != 0;
    options->job.own_clock = (flags & ROSTER_REPLAY_OWN_CLOCK) != 0;
  });
}
