#include "foreground/group_witness.hpp"

namespace paddock::foreground {

GroupWitness::GroupWitness() = default;
GroupWitness::~GroupWitness() = default;
bool GroupWitness::has_seen(int /*signal*/) { return false; }

}  // namespace paddock::foreground
