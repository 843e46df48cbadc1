#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

/// What each system supplies to `paddock-test-child`.
namespace paddock::test {

/// No process of this program outlives it, whatever becomes of the test.
inline constexpr std::chrono::seconds lifetime{60};

/// For `main` to call, with the whole command line in UTF-8.
int play(const std::vector<std::string>& argv);

/// Limits the lifetime, and makes the standard streams binary.
void prepare(const std::string& role);
/// Opens the test's `Witness`, for this process and its descendants.
void join_witness(const std::string& path);
void say(const std::string& line);
/// Does nothing until the witness is destroyed or the lifetime is over.
[[noreturn]] void linger();
void ignore_requests_to_stop();
/// The exit code, or nothing if this system has no such role. `argv` is the whole command line.
std::optional<int> play_native_role(const std::vector<std::string>& argv);

}  // namespace paddock::test
