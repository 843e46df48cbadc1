#include "base/failure.hpp"
#include "cli/app_terminal.hpp"

namespace paddock::cli::app_terminal {
namespace {

Error no_terminals() { return {ErrorCode::refused, "Windows has no such terminals"}; }

}  // namespace

Result<std::string> unlock(bool /*utf8*/) { return fail(no_terminals()); }
Result<void> resize(int /*cols*/, int /*rows*/) { return fail(no_terminals()); }
std::string foreground_program() { return {}; }
Error become(const Start& /*start*/) { return no_terminals(); }

}  // namespace paddock::cli::app_terminal
