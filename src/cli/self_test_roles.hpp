#pragma once

// The processes that the self-test starts. Each is this program, in a role.

#include <filesystem>
#include <optional>
#include <paddock/status.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "os/system/clock.hpp"
#include "os/system/handle.hpp"

namespace paddock::cli::self_test {

/// Tells whether a trial's processes live, without asking a containment or the process table: each holds the
/// lock of a file in this folder. They leave by themselves when it is destroyed, or after 30 s.
class Witness {
 public:
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Whether the escape was complete by then.
  [[nodiscard]] bool await_escape(os::Clock::time_point deadline) const;
  [[nodiscard]] bool await_all_gone(os::Clock::time_point deadline) const;

 private:
  std::filesystem::path folder_;
};

/// The command of a range. It shows `greeting` on its terminal, if it has one, starts a process that escapes
/// in this way, and stays.
std::vector<std::string> leader_command(const std::filesystem::path& folder, std::string_view escape);
inline constexpr std::string_view greeting = "paddock-self-test";
/// A host that runs that command.
std::vector<std::string> host_command(const std::filesystem::path& folder, std::string_view escape,
                                      Containment containment);
/// Starts an escapee as its plain child, and exits.
std::vector<std::string> relay_command(const std::filesystem::path& folder);
std::vector<std::string> escapee_command(const std::filesystem::path& folder);

/// Plays the role that one of those commands names, and answers with the exit code.
int play(const std::vector<std::string>& role);

// Each system supplies the rest.

struct Escape {
  std::string_view name;
  bool may_elude_process_group = false;
};
/// The first is the plain child, and the last is the hardest to catch.
std::vector<Escape> escapes();
/// Returns once the processes between us and the escapee have exited.
void start_escapee(const std::filesystem::path& folder, std::string_view escape);

/// For writing. Empty if this process has none.
os::Handle open_own_terminal();
/// The system's name and version.
std::string system_name();

/// A child in no range. Destroying this kills it, in the way that it cannot catch.
class Subprocess {
 public:
  explicit Subprocess(const std::vector<std::string>& argv);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

 private:
  os::Native child_ = os::no_handle;  ///< Its pid, or on Windows its handle.
};

}  // namespace paddock::cli::self_test
