#pragma once

#include "json/json.hpp"

namespace paddock::cli {

/// What Gemini CLI's `AfterTool` hook should print, or null.
///
/// That hook can make one call follow another, and the model sees only the last. So a call that our server
/// has refused for lack of a verdict is followed by one of the shell tool, which has the same text behind an
/// `exit`. If Gemini CLI lets that run, the first call is granted and follows again.
json::Json fetch_geminis_verdict(const json::Json& event);

}  // namespace paddock::cli
