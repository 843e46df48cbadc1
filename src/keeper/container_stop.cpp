#include "keeper/container_stop.hpp"

#include "engine/client.hpp"

namespace paddock::keeper {
namespace {

/// How long an engine that does not answer is tried, once nobody is left to hear of it.
constexpr Duration time_alone = std::chrono::minutes(1);
constexpr Duration time_between_tries = std::chrono::seconds(1);

}  // namespace

ContainerStop::ContainerStop(HostLink& host, Scribe& scribe)
    : host_(host),
      scribe_(scribe),
      folder_(engine::claims_folder(engine::home(),
                                    os::inspect(os::own_pid()).value_or(os::ProcessEntry()).id)) {}

bool ContainerStop::has_been_used() const {
  std::error_code absent;
  return std::filesystem::exists(folder_, absent);
}

void ContainerStop::tell(const wire::Containers& news) {
  scribe_.note(news);
  host_.report(news);
  host_.flush();
}

std::optional<os::Clock::time_point> ContainerStop::put_off_kill(
    const std::function<os::ProcessTable()>& members) {
  const engine::Claims all = claims();
  const auto time =
      all.empty() || std::exchange(has_put_off_, true) ? std::nullopt : all.time_left_for(members());
  if (!time) return std::nullopt;
  tell({all.containers(), os::from_now(*time + engine::time_to_answer)});
  return os::from_now(*time);
}

bool ContainerStop::finish(bool was_stopped) {
  engine::Claims all = claims();
  if (const Duration time = all.time_to_finish(); time > Duration(0))
    tell({all.containers(), os::from_now(time)});
  bool are_gone = true;
  if (!was_stopped) all.release_all();
  for (auto host_seen_at = os::Clock::now();
       was_stopped && !(are_gone = all.stop_all()) && os::since(host_seen_at) < time_alone;) {
    if (!host_.gone()) host_seen_at = os::Clock::now();
    if (!std::exchange(has_told_of_silence_, true)) tell({all.containers(), os::Clock::now()});
    for (const auto next_try = os::from_now(time_between_tries); os::Clock::now() < next_try;)
      host_.wait({.after = os::until(next_try)});
  }
  if (!all.empty()) tell({all.containers()});
  all.close(are_gone);
  return are_gone;
}

}  // namespace paddock::keeper
