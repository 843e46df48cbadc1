#include "os/process/traces.hpp"

namespace paddock::os {

bool has_room_for_marks() { return false; }
void put_mark(const ProcessId& /*process*/, Mark /*mark*/) {}
Pid author_of_mark(Pid /*pid*/) { return 0; }
Pid newest_pid() { return 0; }
void kill_newborn(Mark /*mark*/) {}
std::optional<std::string> first_environment(Pid /*pid*/) { return std::nullopt; }
std::string stream_name(Pid /*pid*/, int /*descriptor*/) { return {}; }
std::optional<PipeState> input_pipe_of(Pid /*pid*/) { return std::nullopt; }
bool holds_further_pipe(Pid /*pid*/) { return false; }

}  // namespace paddock::os
