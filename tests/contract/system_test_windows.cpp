// What Windows does its own way: command lines, consoles and escapes.
#include <fstream>

#include "contract/contract.hpp"
#include "jobs/jobs.hpp"
#include "os/system/windows.hpp"
#include "text/path.hpp"

namespace paddock::test {
namespace {

CONTRACT_SUITE(CommandLines, std::vector{Containment::job_object});

/// `tool.cmd`, which hands its arguments on as npm's shims do, beside a `tool` that is meant for a POSIX
/// shell.
Command batch_tool(const TempFolder& folder, const Arguments& argv) {
  std::ofstream(folder.path() / "tool") << "#!/bin/sh\n";
  std::ofstream(folder.path() / "tool.cmd") << "@\"" << child({}).front() << "\" arguments %*\n";
  return {.argv = argv, .cwd = folder.path(), .env = {{"PATH", text::from_path(folder.path())}}};
}

TEST_P(CommandLines, CarryAwkwardArgumentsUnchanged) {
  const Arguments awkward{"a b\\", "\\\\", "\\\"",   "a\"\"b", "\\\\\" x",
                          "\t",    "a\nb", "%PATH%", "^&|",    "日本語 🐎"};
  Arguments argv = child({"arguments"});
  std::string expected;
  for (const auto& argument : awkward) {
    argv.push_back(argument);
    expected += "[" + argument + "]";
  }
  EXPECT_EQ(output_of({.argv = argv}), expected);
}

TEST_P(CommandLines, ReachCmdAsWritten) {
  const TempFolder folder;
  EXPECT_EQ(output_of({.script = R"(mkdir "a b" && dir /b "a b")", .cwd = folder.path()}), "");
  EXPECT_TRUE(is_directory(folder.path() / "a b"));
  EXPECT_EQ(output_of({.script = "\"" + child({}).front() + "\" arguments \"x & y\" größe\r\n"}),
            "[x & y][größe]");
}

TEST_P(CommandLines, ThatCmdWouldCutAreRefused) {
  Runtime runtime(options());
  EXPECT_TRUE(contains(refusal(runtime.start({.script = "echo a\necho b"})).message, "first line"));
  EXPECT_TRUE(contains(refusal(runtime.start({.script = "echo " + std::string(8191, 'x')})).message, "8191"));
  EXPECT_TRUE(contains(refusal(runtime.start({.argv = child({std::string(32767, 'x')})})).message, "32766"));
}

TEST_P(CommandLines, GiveABatchFileItsArgumentsAsText) {
  const TempFolder folder;
  EXPECT_EQ(output_of(batch_tool(folder, {"tool", "x&y", "a b", "", "c>d", "(e|f)", "plain"})),
            "[x&y][a b][][c>d][(e|f)][plain]");
  EXPECT_FALSE(exists(folder.path() / "d"));
}

TEST_P(CommandLines, ThatABatchFileWouldActOnAreRefused) {
  const TempFolder folder;
  Runtime runtime(options());
  for (const char* name : {"tool", "TOOL.CMD", ".\\tool.cmd. "}) {
    for (const char* argument : {"%PATH%", "\"&echo", "a\nb"}) {
      EXPECT_TRUE(
          contains(refusal(runtime.start(batch_tool(folder, {name, argument}))).message, "batch file"));
    }
  }
}

TEST_P(CommandLines, NeverFindABareNameInTheFolder) {
  const TempFolder folder;
  Command command = batch_tool(folder, {"tool"});
  command.env["PATH"] = ".";
  EXPECT_EQ(refusal(Runtime(options()).start(command)).code, ErrorCode::program_not_found);
  command.argv = {"./tool", "found"};
  EXPECT_EQ(output_of(command), "[found]");
}

TEST_P(CommandLines, TakeNamesBeyondAsciiAndVariablesOfAnyCase) {
  const TempFolder temp;
  const auto folder = temp.path() / text::to_path("größe 日本");
  create_directory(folder);
  copy_file(built_program("paddock-test-child"), folder / text::to_path("馬.exe"));
  EXPECT_EQ(output_of({.argv = {"./馬", "variables", "PATH"}, .cwd = folder, .env = {{"pAtH", "only"}}}),
            "[only]");
}

TEST_P(CommandLines, MeanGitsBashAndNeverWsls) {
  const TempFolder temp;
  const auto& top = temp.path();
  for (const char* program :
       {"System32/bash.exe", "WindowsApps/bash.exe", "Git/cmd/git.exe", "Git/mingw64/bin/git.exe"}) {
    create_directories((top / program).parent_path());
    std::ofstream(top / program) << "not a program";
  }
  create_directory(top / "Git/bin");
  copy_file(built_program("paddock-test-child"), top / "Git/bin/bash.exe");
  const std::string launchers =
      text::from_path(top / "System32") + ";" + text::from_path(top / "WindowsApps");
  Command command{.argv = {"bash", "arguments", "git"}, .env = {{"PATH", launchers}}};
  EXPECT_EQ(refusal(Runtime(options()).start(command)).code, ErrorCode::program_not_found);
  for (const char* folder : {"Git/cmd", "Git/mingw64/bin"}) {
    command.env["PATH"] = launchers + ";" + text::from_path(top / folder);
    EXPECT_EQ(output_of(command), "[git]");
  }
}

CONTRACT_SUITE(Caps, std::vector{Containment::job_object});

bool is_wine() { return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr; }

TEST_P(Caps, OnMemoryStopTheRangeOrAreRefused) {
  Runtime runtime(options());
  constexpr std::uint64_t cap = std::uint64_t{64} << 20;
  auto range = runtime.start({.argv = child({"hoard", "256"}), .memory_bytes = cap});
  if (is_wine()) {
    EXPECT_EQ(refusal(range).code, ErrorCode::cap_unenforceable);
    return;
  }
  ASSERT_TRUE(range) << range.error().message;
  const Status status = await(*range);
  EXPECT_TRUE(proven_empty(status, State::killed));
  EXPECT_EQ(status.reason, "memory limit");
  EXPECT_GE(status.peak_memory_bytes, cap);
}

TEST_P(Caps, OnProcessesFailFurtherStartsOrAreRefused) {
  Runtime runtime(options());
  auto range = runtime.start({.script = "\"" + child({}).front() + "\" arguments ran", .max_processes = 1});
  if (is_wine()) {
    EXPECT_EQ(refusal(range).code, ErrorCode::cap_unenforceable);
    return;
  }
  ASSERT_TRUE(range) << range.error().message;
  EXPECT_TRUE(proven_empty(await(*range), State::completed));
  EXPECT_FALSE(contains(range->output().bytes, "[ran]"));
}

CONTRACT_SUITE(Consoles, all_containments());

TEST_P(Consoles, AreHiddenAndSpeakUtf8) {
  const std::string state = output_of({.argv = child({"start-state"})});
  EXPECT_TRUE(
      contains(state, "hidden: true\nconsole window: false\ncode pages: 65001 65001\npipe output: true\n"));
  if (GetParam() == Containment::job_object) {
    EXPECT_TRUE(contains(state, "in a job: true"));
  }
}

TEST_P(Consoles, CarryTheRequestToStop) {
  Witness witness;
  Runtime runtime(options(endless_grace));
  auto range = start(runtime, {.argv = child({"polite", witness.path()})});
  witness.await("ready");
  const Status status = stop_and_await(range);
  EXPECT_TRUE(proven_empty(status, State::killed));
  EXPECT_EQ(witness.await_number("asked"), CTRL_C_EVENT);
  EXPECT_EQ(status.exit_code, 3);
}

CONTRACT_SUITE(Escapes, all_containments());

TEST_P(Escapes, GetNoHandleOfTheHosts) {
  Witness leaked;
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  os::Handle ours = os::own(CreateFileW(os::widen(leaked.path()).c_str(), GENERIC_WRITE, FILE_SHARE_READ,
                                        &inheritable, OPEN_EXISTING, 0, nullptr));
  Witness witness;
  Runtime runtime(options());
  const auto range = start(runtime, {.argv = child({"linger", witness.path()})});
  witness.await("ready");
  EXPECT_TRUE(leaked.anyone_alive());
  ours.close();
  EXPECT_FALSE(leaked.anyone_alive());
}

/// The parent tree cannot follow a daemon, whose go-between has come and gone unseen.
Arguments escapes_held_by(Containment containment) {
  Arguments escapes{"plain", "detached", "breakaway", "background"};
  if (containment == Containment::job_object) escapes.emplace_back("daemon");
  return escapes;
}

TEST_P(Escapes, DoNotSurviveAStop) {
  for (const auto& escape : escapes_held_by(GetParam())) {
    SCOPED_TRACE(escape);
    Witness witness;
    Runtime runtime(options());
    auto range = start(runtime, {.argv = child({"escape", witness.path(), escape})});
    witness.await("escaped");
    witness.await("ready");
    EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
    EXPECT_FALSE(witness.anyone_alive());
  }
}

TEST_P(Escapes, DoNotSurviveTheHost) {
  for (const auto& escape : escapes_held_by(GetParam())) {
    SCOPED_TRACE(escape);
    Witness witness;
    Program app(host("exit", child({"escape", witness.path(), escape})));
    witness.await("escaped");
    witness.await("ready");
    app.kill();
    EXPECT_TRUE(witness.await_all_gone());
  }
}

TEST_P(Escapes, KeepTheRangeRunningAndAreNamed) {
  auto witness = std::make_unique<Witness>();
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"escape", witness->path(), "background"})});
  const auto escapee = witness->await_number("escaped");
  const Status status = await(range, Event::exit);
  EXPECT_EQ(status.state, State::running);
  EXPECT_EQ(status.exit_code, 0);
  ASSERT_EQ(status.processes.size(), 1U);
  EXPECT_EQ(status.processes[0].pid, escapee);
  EXPECT_TRUE(contains(status.processes[0].command, "child escapee"));
  witness.reset();
  EXPECT_TRUE(proven_empty(await(range), State::completed));
}

os::ProcessId parent_of(os::Pid pid) { return os::inspect(os::inspect(pid).value().parent).value().id; }

TEST_P(Escapes, DoNotSurviveTheKeeper) {
  Witness witness;
  Runtime runtime(options());
  auto range = start(runtime, {.argv = child({"escape", witness.path(), "detached"})});
  witness.await("escaped");
  os::send(parent_of(range.pid()), {os::Signal::kill});
  const Status status = await(range);
  EXPECT_EQ(status.state, State::failed);
  EXPECT_EQ(status.reason, "keeper lost");
  EXPECT_EQ(status.confirmed_empty, GetParam() == Containment::job_object) << status.detail;
  EXPECT_TRUE(witness.await_all_gone());
}

CONTRACT_SUITE(JobObjects, std::vector{Containment::job_object});

TEST_P(JobObjects, EndWhenHostAndKeeperAreBothKilled) {
  Witness witness;
  Program app(host("exit", child({"escape", witness.path(), "detached"})));
  const os::ProcessId keeper = parent_of(parent_of(witness.await_number("escaped")).pid);
  // The host would clear up for its keeper, and the keeper for its host. A suspended keeper can do neither.
  const os::Handle process = os::open_pid(keeper.pid, PROCESS_SUSPEND_RESUME);
  using Suspend = LONG(WINAPI*)(HANDLE);
  const auto suspend = reinterpret_cast<Suspend>(
      reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(L"ntdll"), "NtSuspendProcess")));
  ASSERT_EQ(suspend(os::raw(process)), 0);
  app.kill();
  app.wait();
  EXPECT_TRUE(witness.anyone_alive());
  os::send(keeper, {os::Signal::kill});
  EXPECT_TRUE(witness.await_all_gone());
}

TEST_P(JobObjects, Nest) {
  Witness witness;
  Runtime runtime(options());
  Arguments inner{built_program("paddock").string(), "run", "--grace", "1h", "--"};
  for (const auto& word : child({"escape", witness.path(), "daemon"})) inner.push_back(word);
  auto range = start(runtime, {.argv = inner});
  EXPECT_TRUE(lists(range.processes(), range.pid()));
  const auto escapee = witness.await_number("escaped");
  EXPECT_TRUE(lists(range.processes(), escapee));
  EXPECT_TRUE(proven_empty(stop_and_await(range), State::killed));
  EXPECT_FALSE(witness.anyone_alive());
}

}  // namespace
}  // namespace paddock::test
