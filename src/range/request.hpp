#pragma once

#include <optional>
#include <paddock/command.hpp>
#include <paddock/error.hpp>
#include <string>
#include <vector>

#include "containment/selection.hpp"
#include "os/system/handle.hpp"
#include "range/discretion.hpp"
#include "wire/wire.hpp"

namespace paddock::range {

/// In Paddock's own programs, commands have a history and their containers are followed. A library does
/// neither behind its app's back.
enum class Host { app, server, foreground };

/// What a runtime has chosen for all its commands. It does not change once they have begun.
struct Defaults {
  std::string shell{};  ///< Empty for the system's.
  std::optional<Containment> containment{};
  /// Stands in for the host's present folder, unless it is empty.
  std::filesystem::path folder{};
  Duration grace{};
  /// Stands in for the host's environment, as `NAME=value`.
  std::optional<std::vector<std::string>> environment{};
  Host host = Host::app;
};

/// A command that has been checked and has its streams: all that a launch needs. Making one looks at files,
/// so it is done before the lock is taken.
struct Request {
  /// Both the timeout and the wall time count from here.
  os::Clock::time_point made_at = os::Clock::now();
  wire::Launch order{};
  std::vector<os::Handle> handles{};  ///< For the command.
  os::Handle out{};                   ///< The host's ends, where there are any.
  os::Handle err{};
  os::Handle in{};
  std::string input{};
  bool keep_input = false;
  containment::Selection selection{};
  Discretion discretion{};
};

/// Checks the command, and fixes its folder, environment and deadline as they are now. The streams are left
/// to the caller.
Result<Request> describe(const Command& command, wire::Attachment attachment, const Defaults& defaults);

/// The shell that was chosen, or else the system's. It is looked for in the host's `PATH`, so that a command
/// may have any.
std::filesystem::path script_shell(const std::string& chosen);
/// Has `shell` run `script`, each in the system's own way. The three streams must be there already.
Result<void> add_script(Request& request, const std::string& script, const std::string& shell);

}  // namespace paddock::range
