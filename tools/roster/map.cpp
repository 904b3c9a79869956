#include <unistd.h>

#include <algorithm>

#include "codec/codec.hpp"
#include "handoff/map_text.hpp"
#include "placement/in_job.hpp"
#include "request.hpp"
#include "text/strings.hpp"

namespace roster::command {
namespace {

std::string chosen_format(const Request& request) {
  std::string format = lowered(request.format.value_or("table"));
  const auto known = split(map_formats, ",");
  if (std::find(known.begin(), known.end(), format) == known.end()) {
    fail<UsageError>("--format: expected one of ", map_formats, ", found ", excerpt(format));
  }
  return format;
}

bool is_blank_context(const Context& context) {
  return !context.ranks && !context.hostfile && !context.hosts && !context.policy &&
         !context.bind && !context.oversubscribe && context.label.empty();
}

Map make_map(const Request& request, Session& session) {
  if (request.from &&
      (request.contexts.size() > 1 || !is_blank_context(request.contexts.front()))) {
    fail<UsageError>("--from takes the whole map from its file, so no context may be given");
  }
  Map map = request.from ? read_map_json(*open_file(*request.from), *request.from)
                         : place_in_job(request.contexts, session.job());
  if (request.head) within("--head", [&] { map.set_head(*request.head); });
  return map;
}

void print(Session& session, const Map& map, const std::string& format, Position only) {
  write_map(session.output(), map, format, only,
            [&]() -> const Cpus& { return session.job().world().cpus(); });
}

}  // namespace

void run_map(const Request& request, Session& session) {
  const std::string format = chosen_format(request);
  print(session, make_map(request, session), format, std::nullopt);
}

void run_encode(const Request& request, Session& session) {
  if (isatty(STDOUT_FILENO) != 0)
    fail<UsageError>("a packed map is binary; send it to a file or a pipe");
  const std::string packed = encode(make_map(request, session));
  session.output().write_through(packed);
}

void run_decode(const Request& request, Session& session) {
  const std::string format = chosen_format(request);
  const std::string& path = request.words.front();
  const Map map = decode_file(*open_file(path), path);
  const Position only = request.on ? map.find_node(*request.on) : std::nullopt;
  if (request.on && !only) fail(excerpt(*request.on), " is not one of the map's nodes");
  print(session, map, format, only);
}

}  // namespace roster::command
