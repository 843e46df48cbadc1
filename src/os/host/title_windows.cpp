#include "os/host/title.hpp"

namespace paddock::os {

void locate_title(int /*argc*/, char** /*argv*/) {}
void set_title(std::string_view /*title*/) {}

}  // namespace paddock::os
