#include "keeper/stand_in.hpp"

namespace paddock::keeper {

void stand_in_for_client(const std::vector<std::string>& /*argv*/) {}

}  // namespace paddock::keeper
