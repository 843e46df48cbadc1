#include "containment/asked.hpp"

#include <algorithm>

#include "containment/lineage.hpp"

namespace paddock::containment {

void Asked::note(const os::ProcessTable& members, const Filter& is_asked, Duration good_for) {
  if (!any()) processes_.clear();
  for (const os::ProcessEntry& entry : members) {
    if (is_asked(entry)) processes_.push_back(entry.id);
  }
  until_ = os::from_now(good_for);
}

bool Asked::pass_over(os::ProcessTable& members) const {
  const std::size_t count = members.size();
  // Before their hosts are asked, which might pass the request on.
  for (const os::ProcessId& keeper : take_inner_ranges(members))
    os::send(keeper, {os::Signal::dismiss, os::Signal::resume});
  std::erase_if(members, [&](const os::ProcessEntry& entry) {
    if (entry.name == "group-witness") return true;  // It would testify that its whole group was asked.
    const bool was_asked = any() && std::ranges::count(processes_, entry.id) != 0;
    if (was_asked) os::send(entry.id, {os::Signal::resume});
    return was_asked;
  });
  return members.size() != count;
}

}  // namespace paddock::containment
