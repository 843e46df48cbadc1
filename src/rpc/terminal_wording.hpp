#pragma once

#include <paddock/terminal.hpp>
#include <string>

#include "rpc/wording.hpp"

namespace paddock::rpc::wording {

/// All that there is to say of it.
std::string terminal(const TerminalInfo& terminal);
/// For the first reply of a terminal.
std::string terminal_opened(const TerminalReply& reply);
/// A model gets one of these at every step. So it has the exit code, and the rest only if that is news or
/// matters.
std::string terminal_reply(const TerminalReply& reply, const Asked& asked);

}  // namespace paddock::rpc::wording
