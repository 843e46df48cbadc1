#include "rpc/terminal_wording.hpp"

#include "rpc/wording.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::rpc::wording {
namespace {

std::string activity(const TerminalInfo& terminal) {
  return std::string(name(terminal.activity)) +
         (terminal.activity == Activity::idle ? "" : " (" + terminal.activity_reason + ")");
}

std::string stopped_leftovers(const TerminalInfo& terminal) {
  const std::string names = who_is_left(terminal.leftovers);
  return names.empty() ? "" : "Its exit stopped what it had left" + names.substr(names.find(':'));
}

std::string highlights(const std::vector<HighlightedRow>& rows) {
  constexpr std::size_t most = 4;
  std::vector<std::string> parts;
  for (const auto& [row, text] : rows) {
    if (parts.size() < most)
      parts.push_back("row " + std::to_string(row) + " '" + text::one_line(text, 60) + "'");
  }
  if (rows.size() > most) parts.push_back(std::to_string(rows.size() - most) + " more");
  return parts.empty() ? "" : "Highlighted: " + text::join(parts, ", ");
}

std::string why_it_returned(const TerminalReply& reply) {
  const std::string cannot_tell = "cannot tell whether the far end is still at work";
  switch (reply.wait) {
    case WaitEnd::finished:
      return reply.exit_code ? "exit " + std::to_string(*reply.exit_code) : "at its prompt";
    case WaitEnd::matched: return "matched until";
    case WaitEnd::input: return "seems to wait for input";
    case WaitEnd::quiet:
      return "went quiet, which does not prove that it is done" +
             (reply.relayed ? ": Paddock " + cannot_tell : "");
    case WaitEnd::elapsed:
      if (reply.input_unread)
        return "Nothing has read your input: it waits behind what is running, which C-c would interrupt";
      return reply.relayed ? "Paddock " + cannot_tell : "";
    case WaitEnd::uninspectable:
    case WaitEnd::listening: return "";
    default: return std::string(name(reply.wait));
  }
}

std::string details(const TerminalReply& reply, const Asked& asked) {
  return sentences({highlights(reply.highlighted), extent(reply.output, asked, reply.log, "terminal_read")});
}

}  // namespace

std::string terminal(const TerminalInfo& terminal) {
  const Status& range = terminal.range;
  const bool open = terminal.state == TerminalState::open;
  std::string words = terminal.id + " " + (open ? activity(terminal) : std::string(name(terminal.state)));
  // How a program takes the close of its terminal is no news.
  const bool was_closed_plainly =
      terminal.state == TerminalState::closed && range.reason == "stopped" && !range.exited_before_stop;
  if (!was_closed_plainly) {
    if (!open && !range.reason.empty()) words += " (" + range.reason + ")";
    if (terminal.exit_code) words += ", exit " + std::to_string(*terminal.exit_code);
    if (range.signal) words += ", signal " + signal_name(*range.signal);
  }
  return sentences({words + held_by(range), ports(range), persons_part(range), range.detail,
                    what_it_cost(range), who_is_left(range.processes), stopped_leftovers(terminal)});
}

std::string terminal_opened(const TerminalReply& reply) {
  if (reply.wait == WaitEnd::input && reply.activity == Activity::unknown && reply.range.ports.empty())
    return sentences({reply.id + " " + why_it_returned(reply), details(reply, {})});
  const bool says_more = reply.wait == WaitEnd::input || reply.wait == WaitEnd::quiet;
  return sentences({terminal(reply), says_more ? "It " + why_it_returned(reply) : "", details(reply, {})});
}

std::string terminal_reply(const TerminalReply& reply, const Asked& asked) {
  if (reply.state != TerminalState::open) return sentences({terminal(reply), details(reply, asked)});
  std::vector<std::string> parts{why_it_returned(reply)};
  if (reply.exit_code && reply.wait != WaitEnd::finished)
    parts.insert(parts.begin(), "exit " + std::to_string(*reply.exit_code));
  if (reply.activity_changed || reply.wait == WaitEnd::elapsed) parts.push_back(activity(reply));
  std::erase(parts, "");
  const bool ran_out = reply.wait == WaitEnd::elapsed && asked.read.wait > Duration(0);
  const bool shows_ports = ran_out || reply.activity_changed || reply.wait == WaitEnd::listening;
  return sentences({text::join(parts, "; "),
                    ran_out ? not_seen(asked) : no_listener(reply.wait, reply.range, asked),
                    shows_ports ? ports(reply.range) : "", details(reply, asked)});
}

}  // namespace paddock::rpc::wording
