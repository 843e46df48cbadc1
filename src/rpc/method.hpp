#pragma once

// The one table of methods. MCP, `paddock serve` and the control socket are adapters, which bring requests
// here and carry the answers back in their own forms.

#include <paddock/runtime.hpp>

#include "rpc/arguments.hpp"

namespace paddock::rpc {

struct App;

struct Settings {
  bool structured = false;
  std::string owner{};  ///< For calls that name none.
  Duration max_wait = std::chrono::seconds(50);
  std::optional<std::uint64_t> memory_bytes{};
  std::optional<std::uint32_t> max_processes{};
  Sparing spare{};
  Duration grace{};
  bool login = false;  ///< Commands get the login shell's environment.
  /// Brings into the runtime what the owner's built-in shell has left, and any such job with one of the ids.
  std::function<void(const std::string& owner, const std::vector<std::string>& ids)> borrow{};
  std::filesystem::path shell = "the shell";  ///< The one that runs `command`.
  std::string terminals_shell{};              ///< For a terminal that is given no program.
};

/// What a method answers.
struct Answer {
  Json fields = Json::object();
  std::string output{};
  std::string status{};  ///< One line, which the server puts in brackets.
  /// The settled jobs that this shows, which need no further notice.
  std::vector<std::string> settled_jobs{};
  std::string started_job{};  ///< One that this call has left running.
  std::string advice{};       ///< On other tools. It follows the status, once for each owner.
};

/// Turns a command into one that runs it inside a sandbox.
using Confinement = std::function<void(Command&)>;

/// One call of a method.
struct Request {
  Runtime& runtime;
  const Settings& settings;
  std::string owner;
  /// Call it once, from the runtime's executor or before the handler returns.
  Callback<Result<Answer>> answer;
  /// Tells the host of something later.
  std::function<void(std::string method, Json parameters)> notify{};
  App* app = nullptr;     ///< Set for the methods of `Audience::app`.
  Confinement confine{};  ///< For whatever the call starts.
  Arguments arguments{};

  [[nodiscard]] bool wait_is_clamped() const;
  /// Its `wait` is set, and within the server's limit.
  [[nodiscard]] ReadOptions read_options(Duration usual_wait) const;
  /// `argv`, `cwd`, `env` and `replace_env`, with the server's caps and `Preset::agent`.
  [[nodiscard]] Command command() const;
  /// The same for a model, whose work spares what is the person's, and dies first when memory runs out.
  [[nodiscard]] Command models_command() const;

  /// Answers at once.
  [[nodiscard]] Pending conclude(Result<Answer> result) const {
    answer(std::move(result));
    return {};
  }
};

/// Who may call a method.
enum class Audience {
  model,   ///< As an MCP tool.
  host,    ///< The program around the model, on the same connection.
  app,     ///< A program that uses `paddock serve` as its process layer. It may call the two above as well.
  person,  ///< Through `paddock ps` and its kin. Each such caller has a thread, so these methods may block.
};

struct Method {
  enum class Effect {
    reads,    ///< Changes nothing but what counts as unread.
    adjusts,  ///< Harmless, and the same when repeated.
    ends,     ///< Destructive, and the same when repeated.
    anything,
  };

  std::string_view name{};
  std::string_view description{};
  Parameters parameters{};
  Effect effect = Effect::anything;
  /// The main fields of its structured reply, with their JSON types.
  std::vector<std::pair<const char*, const char*>> fields{};
  Pending (*handle)(const Request&) = nullptr;
  /// For a model: the next step after an error with that code, where this method has one of its own.
  std::pair<ErrorCode, std::string_view> advice{};
};

const std::vector<Method>& methods_for(Audience audience);
/// Null if there is none.
const Method* find_method(Audience audience, std::string_view name);
/// Checks the arguments, and carries out the request.
Pending call(const Method& method, Json arguments, Request request);

/// A program speaks the methods of `Audience::person` only with a server that has the same number.
inline constexpr int person_version = 4;

// The parts of the table.
std::vector<Method> job_methods();
std::vector<Method> terminal_methods();
std::vector<Method> host_methods();
std::vector<Method> process_methods();
std::vector<Method> raw_terminal_methods();
std::vector<Method> person_methods();

/// Arguments that several methods have.
namespace parameter {
Parameter wait_ms(std::string_view description);
Parameter until(std::string_view description = {});
Parameter until_port(std::string_view description = {});
Parameter quiet_ms(std::string_view description = {});
Parameter offset(std::string_view description = {});
Parameter max_bytes(std::string_view description = {});
Parameter search(std::string_view description = {});
Parameter tail(std::string_view description = {});
Parameter fresh(std::string_view description = {});
}  // namespace parameter

}  // namespace paddock::rpc
