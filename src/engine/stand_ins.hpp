#pragma once

// A stand-in is a link to `paddock-keeper` under a client's name. It has a folder to itself, which goes into
// a command's `PATH` just ahead of the real client's. So a command finds a client only where it would have.

#include <filesystem>
#include <string>
#include <vector>

namespace paddock::engine {

/// False, and nothing changes, if the `PATH` among these variables has no client.
bool add_stand_ins(std::vector<std::string>& environment);

struct Client {
  std::filesystem::path home;  ///< That of the stand-in. Empty if it is not known.
  std::filesystem::path program;
};
/// For a stand-in with that `argv[0]`: takes them all out of that `PATH`, and finds the client that was
/// meant.
Client step_aside(const std::string& called_as, std::vector<std::string>& environment);
/// In that `PATH`. Empty if it is not there.
std::filesystem::path find_client(std::string_view name, const std::vector<std::string>& environment);

}  // namespace paddock::engine
