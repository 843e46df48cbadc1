#pragma once

#include <paddock/terminal.hpp>
#include <string>

namespace paddock::rpc::wording {

std::string terminal(const TerminalInfo& terminal);
std::string terminal_reply(const TerminalReply& reply, bool by_offset);

}  // namespace paddock::rpc::wording
