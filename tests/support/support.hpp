#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::test {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Arguments = std::vector<std::string>;

/// How long a test waits for an event before it fails. What it expects to be killed would live far longer.
inline constexpr std::chrono::milliseconds patience = 10s;

/// A program that was built beside the running test.
std::filesystem::path built_program(std::string_view name);
/// The command line for a role of `paddock-test-child`.
Arguments child(Arguments role);
/// Empty if it is not set.
std::string environment_variable(const char* name);
testing::AssertionResult contains(std::string_view text, std::string_view part);

/// A value that a callback delivers to the test's thread. Copies share it, so it outlives a failed test.
template <class T>
class Delivery {
 public:
  void operator()(T value) const { promise_->set_value(std::move(value)); }
  /// Throws if it has not come in time.
  T take() {
    auto future = promise_->get_future();
    if (future.wait_for(patience) != std::future_status::ready) throw std::runtime_error("no callback came");
    return future.get();
  }

 private:
  std::shared_ptr<std::promise<T>> promise_ = std::make_shared<std::promise<T>>();
};

class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Tells whether processes live, without asking Paddock or the process table: a named pipe that each of them
/// holds open, and on which they say lines. A fork inherits it, so there is no instant in which a live
/// process is missed. `paddock-test-child` leaves when its witness is destroyed.
class Witness {
 public:
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  [[nodiscard]] std::string path() const;
  /// Waits for a line that starts with `word`, and returns the rest of it. Throws if none comes.
  std::string await(std::string_view word);
  std::int64_t await_number(std::string_view word) { return std::stoll(await(word)); }
  /// How many lines so far start with `word`.
  int count(std::string_view word);
  bool anyone_alive() { return listen(0ms); }
  /// False if someone outlasts our patience.
  bool await_all_gone();

 private:
  /// Takes in what was said, waiting that long for news. True if anyone holds the pipe.
  bool listen(std::chrono::milliseconds wait);

  TempFolder folder_;
  std::intptr_t handle_ = -1;
  std::string heard_ = "\n";
};

/// A program that the test starts by itself, in a process group of its own. Killed when this is destroyed.
class Program {
 public:
  struct Ending {
    std::optional<int> exit_code{};
    std::optional<int> signal{};
  };

  explicit Program(const Arguments& argv);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] std::int64_t pid() const { return pid_; }
  void close_input();
  /// Ends it in the way that it cannot catch.
  void kill() const;
  Ending wait();
  /// Its standard output and error so far.
  [[nodiscard]] std::string output() const;

 private:
  TempFolder folder_;
  std::int64_t pid_ = 0;
  std::intptr_t input_ = -1;
  [[maybe_unused]] std::intptr_t process_ = -1;  ///< Windows only.
};

}  // namespace paddock::test
