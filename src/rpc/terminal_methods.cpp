#include <algorithm>
#include <array>

#include "base/failure.hpp"
#include "os/process/process.hpp"
#include "rpc/method.hpp"
#include "rpc/stream_modes.hpp"
#include "rpc/terminal_wording.hpp"
#include "rpc/wording.hpp"
#include "text/strings.hpp"

namespace paddock::rpc {
namespace {

using std::chrono::seconds;
using Type = Parameter::Type;

constexpr std::array<std::string_view, 3> view_names{"new", "screen", "scrollback"};
constexpr std::array<std::string_view, 5> signal_names{"interrupt", "terminate", "kill", "suspend", "hangup"};

/// The names are in the order of the enumeration.
template <class Enum, std::size_t Count>
Enum chosen(const std::array<std::string_view, Count>& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

Answer answer_with(const TerminalReply& reply, std::string status) {
  // A screen's empty rows cost a model tokens, and tell it nothing.
  std::string words = reply.output.text;
  while (words.ends_with("\n\n")) words.pop_back();
  return {json::describe(reply), std::move(words), std::move(status)};
}

Answer answer_with(const TerminalInfo& info) { return {json::describe(info), "", wording::terminal(info)}; }

int size(const Request& request, const char* name, int otherwise) {
  return static_cast<int>(request.arguments.number(name).value_or(otherwise));
}

/// Finds the call's terminal for `Handle`.
template <Pending (*Handle)(const Request&, const Terminal&)>
Pending with_terminal(const Request& request) {
  const auto terminal = request.runtime.terminal(request.owner, request.arguments.text("terminal_id"));
  return terminal ? Handle(request, *terminal) : request.conclude(fail(terminal.error()));
}

TerminalOptions options_in(const Request& request) {
  const TerminalOptions usual;
  return {.cols = size(request, "cols", usual.cols),
          .rows = size(request, "rows", usual.rows),
          .term = request.arguments.text("term", usual.term),
          .wait = *request.read_options(usual.wait).wait,
          .raw_output = request.arguments.has("channel"),
          .answer_queries = request.arguments.flag("answer_queries", true)};
}

Answer answer_with(const OpenedTerminal& opened) {
  return answer_with(opened.reply, wording::terminal_opened(opened.reply));
}

Answer answer_with(const TerminalReply& reply, const wording::Asked& asked) {
  Answer answer = answer_with(reply, wording::terminal_reply(reply, asked));
  if (reply.wait == WaitEnd::elapsed && reply.activity == Activity::busy)
    answer.advice = "terminal_read with wait_ms waits on";
  return answer;
}

Pending open(const Request& request) {
  const Arguments& arguments = request.arguments;
  Command command = request.models_command();
  if (command.argv.empty()) command.argv = {request.settings.terminals_shell};
  const wording::Asked asked{request.read_options(standard_wait), request.wait_is_clamped()};
  TerminalOptions options = options_in(request);
  options.label = arguments.text("label", text::join(command.argv, " "));
  if (arguments.has("command")) {
    options.command = arguments.text("command");
    options.read = asked.read;
    options.wait = std::min(TerminalOptions().wait, request.settings.max_wait);
  } else if (!asked.read.until.empty() || asked.read.until_port || asked.read.quiet) {
    options.read = asked.read;
  }
  if (request.confine) request.confine(command);
  const auto answer_for = [asked,
                           goes_on = options.command || options.read.wait](const OpenedTerminal& opened) {
    const TerminalReply& reply = opened.reply;
    Answer answer = goes_on && !opened.not_sent ? answer_with(reply, asked) : answer_with(opened);
    if (!answer.status.starts_with(reply.id)) answer.status = reply.id + " " + answer.status;
    if (!opened.not_sent) return answer;
    answer.status += ". The command was not sent: " + opened.not_sent->message;
    answer.fields["not_sent"] = opened.not_sent->message;
    return answer;
  };
  return request.runtime.open_terminal(
      request.owner, command, options,
      [=, answer = request.answer](const Result<OpenedTerminal>& result) { answer(result.map(answer_for)); });
}

Pending open_raw(const Request& request) {
  Channels& channels = request.app->channels;
  const auto channel = static_cast<Channel>(request.arguments.number("channel").value_or(0));
  if (auto free = channels.check_free({channel}); !free) return request.conclude(fail(free.error()));
  return request.runtime.open_terminal(
      request.owner, request.command(), options_in(request),
      [=, &channels, answer = request.answer, notify = request.notify](const Result<OpenedTerminal>& result) {
        if (!result) return answer(fail(result.error()));
        const Terminal terminal = result->terminal;
        channels.open(channel, {.read =
                                    [=](std::size_t most, Callback<Result<std::string>> done) {
                                      terminal.read_raw(most, std::move(done));
                                    },
                                .close = [=] { terminal.close_raw(); }});
        answer(answer_with(*result));
        terminal.wait_for_end(
            [=](const TerminalInfo& info) { notify("terminal/exited", json::describe(info)); });
      });
}

Pending type_raw(const Request& request, const Terminal& terminal) {
  return request.conclude(terminal.type(request.arguments.text("text")).map([] { return Answer(); }));
}

Pending send(const Request& request, const Terminal& terminal) {
  const Arguments& arguments = request.arguments;
  Input input{.submit = arguments.flag("submit", true), .keys = arguments.list("keys")};
  if (arguments.has("text")) input.text = arguments.text("text");
  if (!input.text && input.keys.empty()) {
    return request.conclude(
        fail(ErrorCode::invalid_argument, "give 'text' or 'keys'. To only wait, use terminal_read"));
  }
  const wording::Asked asked{request.read_options(standard_wait), request.wait_is_clamped()};
  return terminal.send(
      input, asked.read, [answer = request.answer, asked](const Result<TerminalReply>& result) {
        answer(result.map([&](const TerminalReply& reply) { return answer_with(reply, asked); }));
      });
}

Pending read(const Request& request, const Terminal& terminal) {
  const wording::Asked asked{request.read_options(seconds(0)), request.wait_is_clamped()};
  return terminal.read(
      chosen<View>(view_names, request.arguments.text("view", "new")), asked.read,
      [answer = request.answer, asked](const TerminalReply& reply) { answer(answer_with(reply, asked)); });
}

/// Answers with how the terminal stands after `change`, which cannot be cancelled any more.
Pending answer_after(const Request& request, const Terminal& terminal, const Result<void>& change,
                     const std::string& next = {}) {
  if (!change) return request.conclude(fail(change.error()));
  terminal.info([answer = request.answer, next](const TerminalInfo& info) {
    answer(Answer{.fields = json::describe(info), .status = wording::terminal(info), .advice = next});
  });
  return {};
}

Pending resize(const Request& request, const Terminal& terminal) {
  return answer_after(request, terminal, terminal.resize(size(request, "cols", 0), size(request, "rows", 0)));
}

Pending signal(const Request& request, const Terminal& terminal) {
  return answer_after(request, terminal,
                      terminal.signal(chosen<TerminalSignal>(signal_names, request.arguments.text("signal"))),
                      "Sent; terminal_read with wait_ms shows the effect");
}

Pending close(const Request& request, const Terminal& terminal) {
  return terminal.close([answer = request.answer](const TerminalInfo& info) { answer(answer_with(info)); });
}

Parameter extent(std::string_view name, std::int64_t least, bool required) {
  return {.name = name, .type = Type::number, .required = required, .least = least, .most = 1000};
}

Parameters opening_parameters() {
  return {{"argv", Type::argv},     {"cwd"}, {"env", Type::environment}, extent("cols", 2, false),
          extent("rows", 1, false), {"term"}};
}

}  // namespace

std::vector<Method> raw_terminal_methods() {
  Parameters opening = opening_parameters();
  opening.front().required = true;
  opening.insert(opening.end(),
                 {{"replace_env", Type::flag}, {"answer_queries", Type::flag}, parameter::wait_ms({})});
  opening.emplace_back(channel_parameter()).required = true;
  return {{.name = "terminal/open", .parameters = std::move(opening), .handle = open_raw},
          {.name = "terminal/type",
           .parameters = {{.name = "terminal_id", .required = true}, {.name = "text", .required = true}},
           .handle = with_terminal<type_raw>}};
}

std::vector<Method> terminal_methods() {
  const Parameter id{.name = "terminal_id", .required = true};
  const decltype(Method::fields) brief{{"state", "string"}};
  const decltype(Method::fields) full{{"exit_code", "integer"}, {"output", "string"}};
  Parameters opening = opening_parameters();
  opening.insert(opening.end(), {{"command", Type::script, "Sent as by terminal_send"},
                                 {"label"},
                                 parameter::wait_ms({}),
                                 parameter::until(),
                                 parameter::until_port(),
                                 parameter::quiet_ms()});
  return {
      {"terminal_open",
       os::has_signals() ? "Open a terminal, for prompts, REPLs, editors or debuggers. Without argv it has a "
                           "shell that keeps its state and reports exit codes."
                         : "Open a terminal, for prompts, REPLs, editors or debuggers. It cannot tell when a "
                           "command ends: use until.",
       std::move(opening),
       Method::Effect::anything,
       {{"terminal_id", "string"}},
       open,
       {ErrorCode::limit_reached, "list shows what is open, and terminal_close closes a terminal"}},
      {"terminal_send",
       "Send text or keys. Returns the output when the command ends or the program "
       "wants input: never sleep or poll. A full-screen program's output is its screen.",
       {id,
        {"text"},
        {"submit", Type::flag, "Press Enter after text (true)"},
        {.name = "keys",
         .type = Type::phrases,
         .description = "Then these: Enter, Tab, Escape, Up, C-c, F5...",
         .most = 10'000},
        parameter::wait_ms("(10000)"),
        parameter::until(),
        parameter::until_port(),
        parameter::quiet_ms(),
        parameter::max_bytes()},
       Method::Effect::anything,
       full,
       with_terminal<send>},
      {"terminal_read",
       "Like job_read. Waits as terminal_send does.",
       {id,
        {.name = "view", .type = Type::choice, .choices = {view_names.begin(), view_names.end()}},
        parameter::wait_ms("(0)"),
        parameter::until(),
        parameter::until_port(),
        parameter::quiet_ms(),
        parameter::fresh(),
        parameter::search(),
        parameter::tail(),
        parameter::offset(),
        parameter::max_bytes()},
       Method::Effect::reads,
       full,
       with_terminal<read>},
      {"terminal_resize",
       "Resize a terminal.",
       {id, extent("cols", 2, true), extent("rows", 1, true)},
       Method::Effect::adjusts,
       brief,
       with_terminal<resize>},
      {"terminal_signal",
       "Signal a terminal's foreground work.",
       {id,
        {.name = "signal",
         .type = Type::choice,
         .required = true,
         .choices = {signal_names.begin(), signal_names.end()}}},
       Method::Effect::anything,
       brief,
       with_terminal<signal>,
       {ErrorCode::refused, "terminal_close closes a terminal"}},
      {"terminal_close",
       "Stop a terminal and all it started.",
       {id},
       Method::Effect::ends,
       brief,
       with_terminal<close>},
  };
}

}  // namespace paddock::rpc
