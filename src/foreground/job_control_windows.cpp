// A console has no foreground group and no Ctrl-Z, which leaves only its modes to look after.

#include "foreground/job_control.hpp"
#include "os/system/windows.hpp"

namespace paddock::foreground {

struct JobControl::State {
  std::vector<std::pair<HANDLE, DWORD>> modes;
};

JobControl::JobControl() : state_(std::make_unique<State>()) {
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE}) {
    HANDLE console = ::GetStdHandle(stream);
    if (DWORD mode = 0; ::GetConsoleMode(console, &mode)) state_->modes.emplace_back(console, mode);
  }
}

JobControl::~JobControl() = default;

wire::Grouping JobControl::modest_grouping() { return wire::Grouping::shared; }
wire::Grouping JobControl::separate_grouping() const { return wire::Grouping::shared; }
void JobControl::started(std::int64_t /*pid*/, wire::Grouping /*grouping*/, bool /*own_group*/) {}
void JobControl::share_typed(int /*signal*/) {}
void JobControl::on_typed_suspend() {}
void JobControl::on_command_suspended(int /*signal*/) {}
void JobControl::on_resumed() {}
bool JobControl::take_back_terminal() { return false; }

void JobControl::restore_screen() {}

void JobControl::restore_modes(bool cut_short) {
  // In a pipeline, the modes may by now be those of a pager that is still running.
  const bool alone = state_->modes.size() == 2;
  if (!alone && !cut_short) return;
  for (const auto& [console, mode] : state_->modes) ::SetConsoleMode(console, mode);
}

}  // namespace paddock::foreground
