#include "signal_code.hpp"

#include <algorithm>
#include <csignal>

#include "timeouts.hpp"

namespace roster::command {

std::vector<int> carriers_of(int signal, const SignalRoutes& routes) {
  const auto found = routes.find(signal);
  return found != routes.end() ? found->second : std::vector{signal};
}

// A task that missed a carrier counts too few, so those that end a task come last.
SignalRoutes harmless_routes() {
  SignalRoutes routes;
  std::vector<int> carriers;
  for (const int signal : {SIGUSR1, SIGUSR2, SIGTERM, SIGINT, SIGHUP}) {
    carriers.push_back(carriers.size() % 2 == 0 ? SIGWINCH : SIGURG);
    (routes[signal] = carriers).push_back(SIGCHLD);
  }
  return routes;
}

SignalDecoder::SignalDecoder(const TaskOptions& options)
    : is_harmless_(options.signals_by_command),
      routes_(is_harmless_ ? harmless_routes() : options.signal_routes) {}

int SignalDecoder::take(int carrier, bool is_alone, Time now) {
  // A scheduler's signal may come in the middle of a route.
  if (std::ranges::none_of(routes_, [&](const auto& route) {
        return std::ranges::count(route.second, carrier) > 0;
      }))
    return carrier == SIGCHLD ? 0 : carrier;
  if (now > after(3 * Timeouts::route, std::exchange(last_, now))) received_.clear();
  if (is_harmless_ && !received_.empty() && received_.back() == carrier) return 0;
  is_in_doubt_ = is_harmless_ && !received_.empty() && (is_in_doubt_ || !is_alone);
  received_.push_back(carrier);
  for (const auto& [signal, carriers] : routes_) {
    if (carriers == received_) {
      received_.clear();
      return is_in_doubt_ ? 0 : signal;
    }
    if (std::ranges::mismatch(received_, carriers).in1 == received_.end()) return 0;
  }
  received_.clear();
  return carrier == SIGCHLD ? 0 : carrier;
}

}  // namespace roster::command
