#include "rpc/terminal_wording.hpp"

#include "rpc/wording.hpp"

namespace paddock::rpc::wording {

std::string terminal(const TerminalInfo& terminal) {
  const Status& range = terminal.range;
  const bool open = terminal.state == TerminalState::open;
  std::string words = terminal.id + " " + std::string(open ? name(terminal.activity) : name(terminal.state));
  if (open && terminal.activity != Activity::idle) words += " (" + terminal.activity_reason + ")";
  if (!open && !range.reason.empty()) words += " (" + range.reason + ")";
  if (terminal.exit_code) words += ", exit " + std::to_string(*terminal.exit_code);
  if (range.signal) words += ", signal " + signal_name(*range.signal);
  return sentences({words + held_by(range), persons_part(range), range.detail, who_is_left(range.processes)});
}

std::string terminal_reply(const TerminalReply& reply, bool by_offset) {
  std::string why;
  switch (reply.wait) {
    case WaitEnd::matched: why = "Matched until"; break;
    case WaitEnd::input: why = "It seems to wait for input"; break;
    case WaitEnd::quiet: why = "It went quiet, which proves nothing"; break;
    case WaitEnd::elapsed:
      why = reply.activity == Activity::busy ? "terminal_read with wait_ms waits on" : "";
      break;
    case WaitEnd::finished: why = reply.activity == Activity::idle ? "" : "It is back at its prompt"; break;
    case WaitEnd::listening:
    case WaitEnd::output:
    case WaitEnd::exited: break;
  }
  return sentences({terminal(reply), why, gaps(reply.output, "terminal_read"),
                    by_offset ? "Next offset: " + std::to_string(reply.output.next_offset) : ""});
}

}  // namespace paddock::rpc::wording
