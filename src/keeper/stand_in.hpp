#pragma once

#include <string>
#include <vector>

namespace paddock::keeper {

/// If this program was started under the name of a container engine's client, it becomes that client, and
/// does not return. For a command that starts containers, it first leaves a watcher in the range.
void stand_in_for_client(const std::vector<std::string>& argv);

}  // namespace paddock::keeper
