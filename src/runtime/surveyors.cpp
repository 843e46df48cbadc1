#include "runtime/surveyors.hpp"

#include <algorithm>

namespace paddock::detail {

bool Surveyors::is_busy_with(const void* subject) const {
  return std::ranges::any_of(on_their_way_, [&](const OnItsWay& answer) {
    return answer.subject == subject && !answer.ticket.expired();
  });
}

Surveyors::Lane& Surveyors::lane_for(const void* subject) {
  constexpr std::size_t most_lanes = 16;
  std::erase_if(on_their_way_, [](const OnItsWay& answer) { return answer.ticket.expired(); });
  if (const auto earlier = std::ranges::find(on_their_way_, subject, &OnItsWay::subject);
      earlier != on_their_way_.end())
    return *earlier->lane;
  const auto freest = std::ranges::min_element(lanes_, {}, &Lane::surveys);
  if (freest != lanes_.end() && (freest->surveys == 0 || lanes_.size() == most_lanes)) return *freest;
  // The first keeps its thread, since to start one would be a tenth of a terminal's round trip.
  using Thread = os::SerialQueue::Thread;
  return lanes_.emplace_back(loop_, lanes_.empty() ? Thread::lazy : Thread::on_demand);
}

void Surveyors::post(const void* subject, std::function<void()> survey,
                     std::function<void(std::shared_ptr<void>)> pass_on) {
  Lane& lane = lane_for(subject);
  auto ticket = std::make_shared<char>();
  if (subject != nullptr) on_their_way_.push_back({subject, &lane, ticket});
  ++lane.surveys;
  lane.worker.post(
      [&lane, ticket, survey = std::move(survey), pass_on = std::move(pass_on)](os::Worker::Gate& gate) {
        survey();
        gate.enter([&] {
          --lane.surveys;
          pass_on(ticket);
        });
      });
}

void Surveyors::close(os::Clock::time_point give_up_at) {
  for (Lane& lane : lanes_) lane.worker.close(give_up_at);
}

}  // namespace paddock::detail
