#pragma once

// What a host and its keeper say to each other, and what the ledger holds. A frame is a 32-bit size, the
// message's index in its variant, and its fields in order. All ends are on one machine, so numbers are in its
// own byte order.

#include <cstdint>
#include <optional>
#include <paddock/error.hpp>
#include <paddock/status.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "containment/plan.hpp"
#include "containment/spared.hpp"
#include "os/process/process.hpp"
#include "os/system/clock.hpp"
#include "wire/claim.hpp"

namespace paddock::wire {

/// The keeper's first argument. A keeper that speaks another version exits at once.
inline constexpr std::string_view version = "wire-6";

/// How the command stands to the world.
enum class Attachment : std::uint8_t {
  pipes,     ///< Its own session, no terminal. Handles: input, output, errors, and perhaps a script.
  terminal,  ///< Its own session on a new terminal. Handles: as `os::Pty` gives them.
  caller,    ///< The host's own descriptors, folder, ignored signals and terminal. No handles.
  app,       ///< In a record only: an app has spawned it for itself, and its keeper is the app's warden.
};

/// The process group of a command that is attached to its caller. The containment `process-group` always
/// needs one of its own.
enum class Grouping : std::uint8_t {
  shared,                ///< If it needs its own, that takes over the terminal; in a pipeline, on demand.
  shared_or_background,  ///< If it needs its own, the caller's keeps the terminal.
  own,                   ///< It takes over the terminal from the caller's.
};

struct TerminalSize {
  std::uint16_t cols = 0;
  std::uint16_t rows = 0;
};

/// What the range is called, for the ledger. It is empty for a range that has no owner. The host sends it
/// again when the range gets its id, and the keeper sends it back once it stands in the record.
struct Name {
  std::string id{};
  std::string owner{};
  std::string label{};
  std::string folder{};
  std::string command{};  ///< Empty if the label is the command.
  [[nodiscard]] const std::string& command_line() const { return command.empty() ? label : command; }
  bool operator==(const Name&) const = default;
};

/// What becomes of the processes that outlive the command.
struct LeftoverRule {
  enum class Fate : std::uint8_t { unwatched, reported, named, stopped };  ///< Each includes the one before.
  Fate fate = Fate::unwatched;
  /// How long they have to end by themselves before they count. One that finishes the output has longer.
  Duration linger{};
  /// The host reads the output only as fast as its own reader, so the time does not run while that is behind.
  bool awaits_reader = false;
};

/// Start a command. Its handles travel with the first byte of the frame.
struct Launch {
  containment::Plan plan{};
  Attachment attachment = Attachment::pipes;
  /// How many of the handles, at their end, are copies of the host's ends of the output pipes. The keeper
  /// holds them, or the host's death would break the pipes, and kill by SIGPIPE whoever was cleaning up.
  std::uint8_t spare_readers = 0;
  std::vector<std::string> argv{};
  /// Windows: text to follow the quoted `argv` as it is, since `cmd.exe` has rules of its own.
  std::string verbatim{};
  std::vector<std::string> environment{};
  std::string folder{};
  std::string scratch{};  ///< A folder of the host's, for the keeper to remove if the host dies.
  TerminalSize size{};
  Duration grace{};  ///< For the stop that follows the host's death.
  os::Clock::time_point deadline = os::Clock::time_point::max();
  std::uint64_t descriptor_limit = 0;  ///< The soft limit to give the command; 0 for the keeper's own.
  bool last = false;                   ///< Exit once this range is empty.
  Grouping grouping = Grouping::shared;
  os::Signal stop_signal = os::Signal::terminate;
  Sparing spare{};
  bool runs_script = false;  ///< `argv` is a shell that only stands for the programs in its script.
  Name name{};
  LeftoverRule leftovers{};
  bool expendable = false;
  std::string history{};        ///< The file that is to tell of a stop, if there is one.
  bool may_use_engine = false;  ///< Our stand-in for `docker` or `podman` is in its `PATH`.
};
/// Ask, then kill. A later one can bring the kill forward. An idle keeper ignores it. One that is
/// still starting a command, when no other order may be sent, gives that up.
struct Stop {
  Duration grace{};
  StopCause cause = StopCause::request;  ///< These two are for the record.
  std::string reason{};
};
/// Windows, where the keeper holds the terminal.
struct Resize {
  TerminalSize size{};
};
/// Windows: handles for the next launch, already duplicated into the keeper.
struct Handles {
  std::vector<std::int64_t> values{};
};
/// For the command alone, or for the program that its script is waiting for.
struct Signal {
  os::Signal signal = os::Signal::terminate;
};
/// Someone else has sent that signal to the process group that the command shares with its caller.
struct Signalled {
  os::Signal signal = os::Signal::terminate;
  os::Pid group = 0;
};
/// Sent once the command has exited, for `LeftoverRule::awaits_reader`, and whenever it changes.
struct OutputHeld {
  bool held = false;
};
/// A person takes the range over. As an order, it comes with the host's end of the command's input, if that
/// is open, and the keeper takes over the output too.
struct Keep {
  std::string output_so_far{};
};
/// A person is about to use `paddock stop` on the range.
struct Intervened {
  PersonsStop extent = PersonsStop::none;
};
using Order =
    std::variant<Launch, Stop, Intervened, Resize, Handles, Signal, Name, OutputHeld, Signalled, Keep>;

/// Where the range's cgroup is, if the host could not know.
struct Placed {
  std::string path{};
};
/// Sent just before the program may run, on POSIX by the child itself. A keeper that dies without it has
/// run nothing, however quickly a command could have killed it.
struct Spawned {
  os::Pid pid = 0;
};
/// The keeper holds the range. After a stop, the program may have been killed before it could run.
struct Started {};
/// The program has not run. With `containment_unavailable`, another containment may be tried.
struct NotStarted {
  Error error{};
};
struct Suspended {
  int signal = 0;
};
struct Exited {
  int code = 0;
  int signal = 0;  ///< 0 if it exited by itself.
  bool out_of_memory = false;
};
/// Those that only the keeper's memory ties to the range.
struct Seen {
  std::vector<os::ProcessId> processes{};
};
/// All that have been let out of the range so far.
struct Spared {
  std::vector<containment::SparedProgram> programs{};
};
/// The command has exited, and these have outlasted `LeftoverRule::linger`. It is empty unless they were to
/// be named.
struct Leftovers {
  std::vector<Process> processes{};
  bool hold_output_back = false;  ///< One was still finishing the command's output when its time ran out.
};
/// As a report: the keeper has begun a stop without an order.
struct Stopping {
  StopCause cause = StopCause::timeout;
  std::string reason{};             ///< Empty for the cause's own.
  std::optional<Duration> grace{};  ///< By default the range's own.
  bool operator==(const Stopping&) const = default;
};
/// The range is the person's now, and does not end with its host.
struct Kept {};
/// All that the range has started.
struct Containers {
  std::vector<Container> all{};
  /// Set while the keeper waits for their engine. It replaces the time at which the proof was due.
  std::optional<os::Clock::time_point> proof_due{};
};
/// It ends the range.
struct Empty {
  bool stopped = false;  ///< False if the range was empty before any stop reached it.
  containment::Usage usage{};
  os::Clock::time_point at{};  ///< A suspended host hears of it later.
  bool confirmed =
      true;  ///< False if the keeper sees nobody, but the process table or an engine may hide some.
  bool forced = false;
  bool last = false;      ///< The keeper takes no further range.
  bool was_tight = true;  ///< As `Tracker::is_tight`.

  [[nodiscard]] Proof proof_under(Containment kind) const {
    return was_tight ? containment::proof_of(kind) : Proof::observed;
  }
};
using Report = std::variant<Placed, Spawned, Started, NotStarted, Suspended, Exited, Seen, Stopping, Empty,
                            Spared, Leftovers, Intervened, Name, Kept, Containers>;

/// The first note in a range's record.
struct Held {
  containment::Plan plan{};
  os::ProcessId keeper{};
  os::ProcessId host{};
  Attachment attachment = Attachment::pipes;
  Duration grace{};
  Sparing spare{};
  os::Clock::time_point since{};
  std::string history{};  ///< As `Launch::history`.
};
struct Led {
  os::ProcessId leader{};
};
/// Any program of the user's may write `Intervened`, `Stopping` and `Keep`. The rest are the keeper's.
using Note =
    std::variant<Held, Led, Name, Exited, Seen, Spared, Stopping, Intervened, Empty, Keep, Kept, Containers>;
/// A claim's file is a series of these, and the last one counts.
using ClaimNote = std::variant<Claim>;

std::string encode(const Order& order);
std::string encode(const Report& report);
std::string encode_note(const Note& note);
std::string encode_claim(const Claim& claim);

/// Cuts a stream into messages.
template <class Message>
class Decoder {
 public:
  void feed(std::string_view bytes) { buffer_.append(bytes); }
  /// Nothing if no whole message is there, or if the stream is broken.
  std::optional<Message> next();
  /// Whether any of a further message has come.
  [[nodiscard]] bool has_more() const { return !buffer_.empty(); }
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  std::string buffer_;
  bool broken_ = false;
};

}  // namespace paddock::wire
