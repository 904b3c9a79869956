#include "oarstat.hpp"

#include "adapter/json.hpp"

namespace roster::plugin::oar {
namespace {

// By the site's database, a number may come as a string.
Count number_in(const Json& job, const char* key) {
  const Json value = job.value(key, Json());
  if (value.is_null()) return std::nullopt;
  return within(key, [&] {
    return parse_integer(value.is_string() ? value.get<std::string>() : value.dump(), 0,
                         UINT32_MAX);
  });
}

// The request has oarsub's words with the job's command, and then the script's #OAR lines.
bool asks_for_array(std::string request, const std::string& command) {
  if (const std::size_t at = request.rfind(command); at != std::string::npos)
    request.erase(at, command.size());
  return std::ranges::any_of(split(request, " ;="), [](std::string_view word) {
    return word == "--array" || word == "--array-param-file";
  });
}

// Returns the reply without the job's command and all else that is not needed.
std::string read_job(const Host& host, const Json& reply, const std::string& id) {
  if (!reply.is_object() || reply.empty()) fail("it does not list the job");
  Host::check_job(reply.contains(id) ? id : reply.begin().key(), id);
  const Json& job = reply.at(id);
  host.check_hosts(job.at("assigned_network_address").get<List>());

  const Count start = number_in(job, "startTime");
  const Count limit = number_in(job, "walltime");
  if (start > 0 && limit > 0) host.set(ROSTER_FACT_END_TIME, *start + *limit);
  host.cite(ROSTER_FACT_END_TIME, "oarstat's startTime and walltime");
  // A job that is submitted again is a new one, which names only the one before it.
  if (number_in(job, "resubmit_job_id") == 0) host.set(ROSTER_FACT_RESTART_COUNT, 0);
  host.cite(ROSTER_FACT_RESTART_COUNT, "oarstat's resubmit_job_id");
  host.set_text(ROSTER_FACT_QUEUE, job.value("queue", ""));
  host.cite(ROSTER_TEXT_FACT(ROSTER_FACT_QUEUE), "oarstat");
  const Json request = job.value("initial_request", Json());
  const Json command = job.value("command", Json());
  const bool is_array = number_in(job, "array_index") > 1 ||
                        (request.is_string() &&
                         asks_for_array(request.get<std::string>(),
                                        command.is_string() ? command.get<std::string>() : ""));
  if (is_array) host.tell(ROSTER_FACT_ARRAY_ELEMENT, host.variable("OAR_ARRAY_INDEX"));

  Json needed{{"initial_request", is_array ? "--array" : ""}};
  for (const char* key :
       {"assigned_network_address", "startTime", "walltime", "resubmit_job_id", "queue"}) {
    if (job.contains(key)) needed[key] = job[key];
  }
  return Json{{id, needed}}.dump();
}

}  // namespace

Outcome ask_oarstat(const Host& host) {
  const std::string id(host.any_variable({"OAR_JOB_ID", "OAR_JOBID"}).text());
  if (!all_digits(id)) return not_mine("OAR_JOB_ID is no job's id");
  return done_if(
      host.ask({"-OAR_OARSTAT_*", "oarstat", "-J", "-fj", id}, 0, [&](std::string_view reply) {
        // It copies the job's command byte for byte, whether or not that is UTF-8.
        std::string ascii(reply);
        std::ranges::replace_if(ascii, [](unsigned char c) { return c > '~'; }, '?');
        return read_json(ascii, "a job in JSON",
                         [&](const Json& document) { return read_job(host, document, id); });
      }));
}

}  // namespace roster::plugin::oar
