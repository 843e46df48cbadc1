#pragma once

// An agent tells its hooks some things that it does not tell an MCP server, and the other way round. They
// pass these on as small files in the runtime folder.

#include <filesystem>
#include <optional>
#include <paddock/error.hpp>
#include <string>

#include "os/process/process.hpp"

namespace paddock::agent {

class Note {
 public:
  /// Claude Code names only the call to a server. The hook that runs just before knows its chat.
  static Note chat_of_call(const std::string& call) { return {"call", call}; }
  /// The job that such a call has left running, for the hook that runs just after.
  static Note job_of_call(const std::string& call) { return {"job", call}; }
  /// Gemini CLI names not even the call, but has one chat at a time.
  static Note chat_of_agent(const os::ProcessId& agent) { return {"chat", key_for(agent)}; }
  /// Why a chat could not be woken, for its next hook to tell the person.
  static Note failure_of_chat(const std::string& chat) { return {"failure", chat}; }
  /// The agent's sentry holds a lock on it.
  static Note sentry_of_agent(const os::ProcessId& agent) { return {"sentry", key_for(agent)}; }

  /// A reader sees all of it or none.
  [[nodiscard]] Result<void> write(const std::string& content) const;
  [[nodiscard]] std::optional<std::string> read() const;
  /// Reads and removes it.
  [[nodiscard]] std::optional<std::string> take() const;
  void remove() const;
  [[nodiscard]] Result<std::filesystem::path> file() const;

 private:
  Note(std::string subject, std::string key) : subject_(std::move(subject)), key_(std::move(key)) {}
  static std::string key_for(const os::ProcessId& agent);

  std::string subject_;
  std::string key_;
};

}  // namespace paddock::agent
