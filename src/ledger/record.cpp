#include "ledger/record.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace paddock::ledger {

void Record::take(wire::Decoder<wire::Note>& notes) {
  while (auto next = notes.next()) {
    std::visit(Overloaded{
                   [&](wire::Held& note) { held = std::move(note); },
                   [&](wire::Led& note) { leader = note.leader; },
                   [&](wire::Name& note) { name = std::move(note); },
                   [&](wire::Exited& note) { exit = note; },
                   [&](wire::Spared& note) { spared = std::move(note.programs); },
                   [&](wire::Stopping& note) { stop = note; },
                   [&](wire::Empty& note) { end = note; },
               },
               *next);
  }
}

containment::RangeView Record::view() const {
  auto recalled = containment::RangeView::recall(held.plan, held.keeper, leader);
  std::vector<os::ProcessId> ids(spared.size());
  std::ranges::transform(spared, ids.begin(), &containment::SparedProgram::id);
  recalled.set_spared(std::move(ids));
  return recalled;
}

}  // namespace paddock::ledger
