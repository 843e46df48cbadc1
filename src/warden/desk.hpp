#pragma once

// An app speaks to its warden through three named pipes in one folder, since those are all that Node can wait
// for synchronously. All its threads share them. It writes lines to `orders`:
//
//   attach [fork]            At its start, or at that of a fork. The answer is one byte on `receipts`.
//   mark THREAD              Before a spawn. The answer is a grant on `grants`, which whoever reads it may
//                            use: `m` if the app was given the mark, or else `v` for "add the token to
//                            PADDOCK_RANGES", and then the token as 20 digits.
//   nested THREAD            It is about to fork inside that spawn, without a grant.
//   forked TOKEN PID THREAD  After the spawn, or in its place. The answer is one byte on `receipts`.
//   signalled PID N          It has sent the signal N to that process, or to a group if PID is negative.
//   ended TOKEN              It has ended that child.
//
// THREAD is the number of the caller's thread in /proc. What is not known is 0.
//
// All threads wear one mark, so the app gets a new one only while no earlier grant can still be used. A child
// that was born with the mark meant for another would be stopped with that one.

#include <filesystem>
#include <mutex>
#include <paddock/error.hpp>
#include <set>
#include <thread>
#include <variant>

#include "os/process/traces.hpp"
#include "os/system/clock.hpp"

namespace paddock::warden {

/// Names one child's range.
using Token = std::uint64_t;

/// One warden's tokens are a random number, plus a count.
class Tokens {
 public:
  Tokens();
  /// What the app wears between its spawns, and so gives to what it starts in a way that is not hooked.
  [[nodiscard]] Token resting() const { return first_; }
  [[nodiscard]] Token nth(std::uint64_t count) const;
  [[nodiscard]] bool has(Token token) const;
  [[nodiscard]] os::Mark mark_for(Token token) const { return {author_, token % os::wardens_tokens}; }
  /// Nothing if it is another warden's.
  [[nodiscard]] std::optional<Token> token_of(os::Mark mark) const;

 private:
  os::Pid author_ = os::own_pid();
  Token first_;
};

struct Forked {
  Token token = 0;
  os::Pid pid = 0;
};
struct Signalled {
  os::Pid target = 0;
  int signal = 0;
};
struct Ended {
  Token token = 0;
};
using Event = std::variant<Forked, Signalled, Ended>;

/// Answers the app, on a thread of its own, so that no spawn waits for a look at the process table.
class Desk {
 public:
  struct Pipes {
    os::Handle orders, grants, receipts;
  };
  static Result<Pipes> make_pipes(const std::filesystem::path& folder);

  /// It writes a byte to `bell` when it has news: `urgent_bell`, if that cannot wait.
  Desk(const os::ProcessId& app, const Tokens& tokens, Pipes pipes, os::Native bell);
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk() { close(); }
  static constexpr char plain_bell = 0;
  static constexpr char urgent_bell = 127;

  /// Takes in the last orders of an app that has ended.
  void close();

  struct News {
    std::vector<Event> events{};
    std::set<std::string> app_images{};  ///< Of each program that it has been. See `os::image_of`.
    bool uses_variable = false;
  };
  News take_news();

 private:
  void serve();
  void obey(std::string_view order);
  void tell(Event event);
  void grant_to_next();
  void grant();
  [[nodiscard]] std::optional<os::Pid> marked_child_of(os::ThreadNumber thread) const;
  void check_on_holder();
  void void_dropped_grants();
  void take_mark_back();
  bool put(os::Mark mark);

  const os::ProcessId app_;
  const Tokens& tokens_;
  const Pipes pipes_;
  const os::Native bell_;
  os::Mark resting_;
  std::uint64_t granted_ = 0;
  std::size_t waiting_ = 0;             ///< Requests that have no grant yet.
  std::set<os::ThreadNumber> askers_;   ///< The threads that have asked, and are not known to have forked.
  std::set<os::ThreadNumber> doubted_;  ///< Until they ask again: their child may wear another's mark.
  std::set<Token> unused_;              ///< The grants under which someone may yet fork.
  /// The grant whose mark the app wears.
  struct Held {
    Token token = 0;
    os::Clock::time_point since = os::Clock::now();
  };
  std::optional<Held> held_;
  bool closing_ = false;

  std::mutex mutex_;
  News news_;
  std::thread thread_;
};

}  // namespace paddock::warden
