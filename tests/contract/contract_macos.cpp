#include "contract/contract.hpp"

namespace paddock::test {

std::vector<Containment> all_containments() { return {Containment::process_group}; }

bool has_marks() { return false; }

std::string why_untestable(Containment /*containment*/) { return ""; }

}  // namespace paddock::test
