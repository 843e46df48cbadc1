#include <array>
#include <cstdlib>
#include <future>

#include "cli/commands.hpp"
#include "cli/survey.hpp"
#include "cli/viewport.hpp"
#include "foreground/main_loop.hpp"
#include "os/host/console.hpp"
#include "os/thread/thread.hpp"

namespace paddock::cli {
namespace {

using foreground::MainLoop;
using foreground::Notice;

constexpr char detach_key = '\x1d';
constexpr char interrupt_key = '\x03';
/// Frames that come faster are skipped, which spares both the server and the person's terminal.
constexpr Duration frame_interval{16};

/// Frames and keys each have a connection, and a thread that blocks on it. The main thread draws.
class Attachment {
 public:
  Attachment(const Attach& options, MainLoop& main, control::Client frames, control::Client keys,
             std::unique_ptr<os::RawTerminal> terminal)
      : options_(options),
        main_(main),
        frames_(std::move(frames)),
        keys_(std::move(keys)),
        viewport_(std::in_place, std::move(terminal),
                  options.target.id + (options.read_only ? " (read-only)" : "") + ": Ctrl-] detaches") {}

  /// A thread that is blocked on the keyboard cannot be joined, so this ends the process.
  [[noreturn]] void run() {
    try {
      os::start_thread([this] { fetch_frames(); }).detach();
      os::start_thread([this] { pass_keys(); }).detach();
      main_.run([this](Notice notice) { on_notice(notice); });
    } catch (const std::exception& error) {
      ending_ = {own_failure, error.what()};
    }
    viewport_.reset();
    say(ending_->words);
    std::_Exit(ending_->status);
  }

 private:
  struct Ending {
    int status = 0;
    std::string words;
  };

  /// Thread-safe. The first one stands.
  void end(int status, std::string words) {
    main_.post([this, ending = Ending{status, std::move(words)}] { ending_ = ending_.value_or(ending); });
    main_.quit();
  }

  void detach(int status) { end(status, "detached from " + options_.target.id); }

  void on_notice(Notice notice) {
    if (notice.kind == Notice::Kind::resized || notice.kind == Notice::Kind::resumed) viewport_->draw();
    if (notice.kind == Notice::Kind::leave || notice.kind == Notice::Kind::typed_interrupt)
      detach(foreground::by_signal + notice.signal);
  }

  void fetch_frames() try {
    for (std::uint64_t shown = 0;;) {
      const auto reply = frames_.ask("frame", {{"id", options_.target.id}, {"after", shown}}, std::nullopt);
      if (!reply) return end(request_failed, reply.error().message);
      if (reply->at("last") == true) return end(0, options_.target.id + " has ended");
      const Frame frame{reply->at("number"), reply->at("repaint"), reply->at("cols"), reply->at("rows")};
      if (std::exchange(shown, frame.number) == frame.number) continue;
      // Waiting for it to be drawn keeps frames from piling up behind a slow terminal.
      std::promise<void> drawn;
      main_.post([&] {
        viewport_->show(frame);
        drawn.set_value();
      });
      drawn.get_future().wait();
      std::this_thread::sleep_for(frame_interval);
    }
  } catch (const std::exception& error) {
    end(own_failure, error.what());
  }

  void pass_keys() {
    std::array<char, 1024> buffer;
    for (std::string_view keys; !(keys = os::console::read(buffer)).empty();) {
      const auto detach_at =
          std::min(keys.find(detach_key), options_.read_only ? keys.find(interrupt_key) : keys.npos);
      if (!options_.read_only && detach_at != 0) type(keys.substr(0, detach_at));
      if (detach_at != std::string_view::npos) break;
    }
    detach(0);
  }

  void type(std::string_view keys) {
    const auto typed =
        keys_.ask("type", {{"id", options_.target.id}, {"bytes", std::vector(keys.begin(), keys.end())}});
    if (!typed && typed.error().code != ErrorCode::refused) return end(request_failed, typed.error().message);
    main_.post([this, warning = typed ? "" : typed.error().message] { viewport_->warn(warning); });
  }

  const Attach& options_;
  MainLoop& main_;
  control::Client frames_;
  control::Client keys_;
  std::optional<Viewport> viewport_;
  std::optional<Ending> ending_;
};

}  // namespace

int execute(const Attach& given) {
  Attach options = given;
  const std::string& id = options.target.id;
  auto frames = find_work(options.target, control::Wanted::terminal);
  if (!frames) return give_up(frames.error());
  auto keys = control::Client::find_holder(id, frames->pid());
  if (!keys) return give_up(keys.error());
  // Before the terminal is changed, so that no signal can leave it so.
  MainLoop main(MainLoop::Role::viewer);
  auto terminal = os::RawTerminal::enter();
  if (!terminal) return give_up(terminal.error());
  Attachment(options, main, std::move(*frames), std::move(*keys), std::move(*terminal)).run();
}

}  // namespace paddock::cli
