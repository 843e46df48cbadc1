#include "engine/custody.hpp"

#include <algorithm>

#include "engine/claims.hpp"
#include "engine/client.hpp"

namespace paddock::engine {
namespace {

using State = Container::State;
using wire::Claim;
using wire::Ward;

/// An engine in a virtual machine has a clock of its own. Nobody restarts a container in less time than this.
constexpr Duration clocks_differ_by{100};
constexpr const char* restarted = "somebody has restarted it";
constexpr const char* contested = "another range was starting it too";

bool is_in_custody(const Ward& ward) { return may_still_run(ward.container); }
bool may_run(const Ward& ward) { return is_in_custody(ward) || ward.container.state == State::left; }

Words filters_for(const Claim& claim) {
  if (!claim.project.empty()) return {"label=com.docker.compose.project=" + claim.project};
  Words filters;
  for (const std::string& id : claim.ids) filters.push_back("id=" + id);
  if (filters.empty() && !claim.name.empty()) filters.push_back("name=^/?" + claim.name + "$");
  return filters;
}

void update(Ward& ward, const Sight* sight) {
  Container& container = ward.container;
  if (sight == nullptr || !sight->is_running) {
    container = {container.id, container.name, container.image,
                 ward.was_asked ? State::stopped : State::exited};
    return;
  }
  const bool goes_on = sight->ward.started_at == ward.started_at || sight->ward.restarts > ward.restarts;
  const Ward before = std::exchange(ward, sight->ward);
  ward.was_asked = before.was_asked;
  if (sight->is_meant_to_last) container.detail = "its restart policy asks it to last";
  if (container.name.starts_with("buildx_buildkit_")) container.detail = "it is a builder";
  if (!goes_on) container.detail = restarted;
  if (const std::string& why = before.container.detail; why == restarted || why == contested)
    container.detail = why;
  if (!container.detail.empty()) container.state = State::left;
}

bool is_same_run(const Ward& one, const Ward& other) {
  return one.container.id == other.container.id && one.started_at == other.started_at;
}

/// Whether the command names it, though it may have found it running.
bool is_target(const Claim& claim, const Sight& sight) {
  const std::string& name = sight.ward.container.name;
  if (claim.project.empty()) return claim.name.empty() || claim.name == name;
  return sight.is_one_off ? name == claim.one_off_name
                          : std::ranges::count(claim.services, sight.service) != 0;
}

bool is_commands_doing(const Claim& claim, const Sight& sight) {
  const std::string& name = sight.ward.container.name;
  return is_target(claim, sight) && std::ranges::count(claim.running_before, name) == 0 &&
         (sight.is_running || sight.ward.started_at >= claim.began_at - clocks_differ_by) &&
         std::ranges::none_of(claim.earlier, [&](const Ward& run) { return is_same_run(run, sight.ward); }) &&
         std::ranges::none_of(claim.wards, [&](const Ward& ward) { return ward.container.name == name; });
}

bool has_ended_before(const Claim& claim, const Sight& sight) {
  return claim.ended_at && sight.ward.started_at > *claim.ended_at + clocks_differ_by;
}

/// Whether a command of another range may have been the one that started it.
bool is_contested(const Claim& claim, const Sight& sight) {
  const Container& container = sight.ward.container;
  return std::ranges::any_of(rivals_of(claim), [&](const Claim& rival) {
    const auto is_this_run = [&](const Ward& ward) {
      return is_same_run(ward, sight.ward) && ward.container.detail != restarted;
    };
    const bool aims_at_it =
        std::ranges::count(rival.ids, container.id) != 0 || rival.name == container.name ||
        (rival.project == claim.project && std::ranges::count(rival.services, sight.service) != 0);
    const bool was_under_way = rival.is_open && rival.began_at <= sight.ward.started_at &&
                               !has_ended_before(rival, sight) && !is_complete(rival) &&
                               std::ranges::count(rival.running_before, container.name) == 0;
    return (aims_at_it && was_under_way) || std::ranges::any_of(rival.wards, is_this_run);
  });
}

void admit(Claim& claim, const Sight& sight) {
  const bool is_late = has_ended_before(claim, sight) && sight.ward.restarts == 0;
  if (is_late && claim.name.empty()) return;
  if (!claim.name.empty()) claim.ids = {sight.ward.container.id};  // It may be renamed.
  Ward& ward = claim.wards.emplace_back(sight.ward);
  if (is_contested(claim, sight)) ward.container.detail = contested;
  if (is_late) ward.container.detail = restarted;
  update(ward, &sight);
}

/// They stand for what the command may have started, until the engine tells.
void presume(Claim& claim) {
  for (Ward& ward : claim.wards) {
    if (is_in_custody(ward)) ward.container.state = State::unknown;
  }
  if (!claim.is_open || !claim.wards.empty()) return;
  constexpr std::size_t short_id = 12;
  for (const std::string& id : claim.ids)
    claim.wards.push_back({{id, id.substr(0, short_id), {}, State::unknown}});
  if (claim.ids.empty()) claim.wards.push_back({{{}, claim.name + claim.project, {}, State::unknown}});
}

}  // namespace

bool may_still_run(const Container& container) {
  return container.state == State::running || container.state == State::unknown;
}

wire::Moment now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

bool review(Claim& claim) {
  if (!claim.is_open && std::ranges::none_of(claim.wards, may_run)) return true;
  const bool has_ended = !os::is_alive(claim.client);
  if (has_ended) claim.ended_at = std::min(claim.ended_at.value_or(now()), now());
  const Words filters = filters_for(claim);
  auto sights = filters.empty() ? std::vector<Sight>() : look(claim, filters);
  if (!sights) {
    presume(claim);
    return false;
  }
  // After a gap, a restart by the engine may have followed one by a person.
  for (Sight& sight : *sights) {
    if (claim.arrears) sight.ward.restarts = 0;
  }
  std::erase_if(claim.wards, [](const Ward& ward) { return ward.started_at == wire::Moment(); });
  for (Ward& ward : claim.wards) {
    const auto sight =
        std::ranges::find(*sights, ward.container.id, [](const Sight& one) { return one.ward.container.id; });
    if (may_run(ward)) update(ward, sight == sights->end() ? nullptr : &*sight);
  }
  for (const Sight& sight : *sights) {
    if (claim.is_open && is_commands_doing(claim, sight)) admit(claim, sight);
  }
  const Words own = in_custody(claim);
  claim.shares_containers =
      claim.name.empty() && std::ranges::any_of(*sights, [&](const Sight& one) {
        return one.is_running && is_target(claim, one) && std::ranges::count(own, one.ward.container.id) == 0;
      });
  // A client may stay for hours, and what a person adds to the project meanwhile is not its doing.
  const auto is_up = [&](const std::string& service) {
    return std::ranges::any_of(*sights, [&](const Sight& one) {
      return one.service == service && (one.is_running || one.ward.started_at >= claim.began_at);
    });
  };
  const auto is_one_off = [&](const Ward& ward) { return ward.container.name == claim.one_off_name; };
  // Its chat's own may yet be replaced, after a long build.
  const bool has_begun = !claim.wards.empty() || claim.earlier.empty();
  const bool all_are_up = std::ranges::all_of(claim.services, is_up) &&
                          (claim.one_off_name.empty() || std::ranges::any_of(claim.wards, is_one_off));
  constexpr Duration time_for_replicas = std::chrono::seconds(10);
  if (!claim.project.empty() && !claim.ended_at && all_are_up && has_begun)
    claim.ended_at = now() + time_for_replicas;
  if (has_ended) claim.is_open = false;
  return true;
}

bool is_complete(const Claim& claim) {
  if (!claim.project.empty()) return claim.ended_at && now() > *claim.ended_at;
  return !claim.ids.empty() && claim.wards.size() == claim.ids.size() &&
         claim.wards.front().container.state != State::unknown;
}

std::vector<std::string> in_custody(const Claim& claim) {
  std::vector<std::string> ids;
  for (const Ward& ward : claim.wards) {
    if (is_in_custody(ward)) ids.push_back(ward.container.id);
  }
  return ids;
}

void condemn(Claim& claim) {
  for (Ward& ward : claim.wards) ward.was_asked = ward.was_asked || is_in_custody(ward);
}

void stop(const Claim& claim) {
  const Words ids = in_custody(claim);
  if (!ids.empty()) run_client(claim.engine + Words{"stop"} + ids, claim.environment, time_to_stop(claim));
}

Duration time_to_stop(const Claim& claim) {
  Duration longest{};
  for (const Ward& ward : claim.wards) {
    if (is_in_custody(ward)) longest = std::max(longest, ward.stop_timeout + time_to_answer);
  }
  return longest;
}

}  // namespace paddock::engine
