#include "containment/systemd_linux.hpp"

#include <dlfcn.h>
#include <systemd/sd-bus.h>

#include <algorithm>
#include <memory>

#include "os/host/loaded.hpp"
#include "os/system/error.hpp"
#include "os/system/posix.hpp"
#include "text/strings.hpp"
#include "text/utf8.hpp"

namespace paddock::containment::systemd {
namespace {

constexpr const char* service = "org.freedesktop.systemd1";
constexpr const char* manager_path = "/org/freedesktop/systemd1";
constexpr const char* manager_interface = "org.freedesktop.systemd1.Manager";
/// How long the manager, when it stops the scope, waits between TERM and KILL.
constexpr std::chrono::microseconds stop_timeout = std::chrono::seconds(10);

/// Loaded at run time, because Paddock must start where there is no systemd.
struct Library {
  void* handle = os::load_library("libsystemd.so.0");
  bool complete = handle != nullptr;

  template <class Function>
  Function* find(const char* name) {
    void* const address = complete ? ::dlsym(handle, name) : nullptr;
    complete = address != nullptr;
    return reinterpret_cast<Function*>(address);
  }
#define PADDOCK_LOAD(name) decltype(&::sd_##name) name = find<decltype(::sd_##name)>("sd_" #name)
  PADDOCK_LOAD(bus_new);
  PADDOCK_LOAD(bus_set_fd);
  PADDOCK_LOAD(bus_start);
  PADDOCK_LOAD(bus_close_unref);
  PADDOCK_LOAD(bus_call_method);
  PADDOCK_LOAD(bus_process);
  PADDOCK_LOAD(bus_wait);
  PADDOCK_LOAD(bus_path_encode);
  PADDOCK_LOAD(bus_error_free);
  PADDOCK_LOAD(bus_message_is_signal);
  PADDOCK_LOAD(bus_message_read);
  PADDOCK_LOAD(bus_message_unref);
#undef PADDOCK_LOAD
};

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

tl::unexpected<Error> refusal(const std::string& why) {
  return fail(ErrorCode::containment_unavailable, "the user manager " + why);
}

tl::unexpected<Error> broken_off(int result) {
  if (result == -EBADMSG) return untrusted("it sent a malformed message");
  return refusal("broke off: " + std::generic_category().message(-result));
}

/// A direct connection, on which the manager sends all its signals unasked.
class Conversation {
 public:
  Result<void> open(const std::string& socket) {
    if (!sd_.complete) return fail(ErrorCode::containment_unavailable, "cannot load libsystemd.so.0");
    os::Handle connection = os::connect_local_socket(socket);
    if (!connection) return broken_off(-errno);
    sd_bus* bus = nullptr;
    int result = sd_.bus_new(&bus);
    bus_.reset(bus);
    const auto fd = static_cast<int>(connection.release());
    if (result >= 0) result = sd_.bus_set_fd(bus, fd, fd);
    if (result >= 0) result = sd_.bus_start(bus);
    return result >= 0 ? Result<void>() : broken_off(result);
  }

  /// Returns the path of the job.
  Result<std::string> ask_for_scope(const std::string& unit, os::Pid member) {
    // Without CollectMode, scopes that fail would pile up. Without HUP, a shell would hold up a logout.
    const auto reply = call(manager_path, manager_interface, "StartTransientUnit", "ssa(sv)a(sa(sv))",
                            unit.c_str(), "fail", 6,                              //
                            "Description", "s", "Paddock range",                  //
                            "PIDs", "au", 1, static_cast<std::uint32_t>(member),  //
                            "Delegate", "b", 1,                                   //
                            "SendSIGHUP", "b", 1,                                 //
                            "CollectMode", "s", "inactive-or-failed",             //
                            "TimeoutStopUSec", "t", static_cast<std::uint64_t>(stop_timeout.count()), 0);
    if (!reply) return fail(reply.error());
    const char* job = nullptr;
    if (sd_.bus_message_read(reply->get(), "o", &job) <= 0) return untrusted("its reply names no job");
    return job;
  }

  /// The reply comes before the process has moved. The end of the job comes after.
  Result<void> await_job(const std::string& job, const std::string& unit) {
    while (true) {
      sd_bus_message* received = nullptr;
      int result = sd_.bus_process(bus_.get(), &received);
      const Message message(received, sd_.bus_message_unref);
      if (result == 0) result = sd_.bus_wait(bus_.get(), UINT64_MAX);
      if (result < 0 && result != -EINTR) return broken_off(result);
      if (!message || sd_.bus_message_is_signal(received, manager_interface, "JobRemoved") <= 0) continue;

      std::uint32_t number = 0;
      const char* ended = nullptr;
      const char* its_unit = nullptr;
      const char* outcome = nullptr;
      if (sd_.bus_message_read(received, "uoss", &number, &ended, &its_unit, &outcome) <= 0) {
        return untrusted("it sent a malformed JobRemoved");
      }
      if (ended != job) continue;
      if (its_unit != unit) return untrusted("our job ended as that of " + text::one_line(its_unit));
      return judge_job(outcome);
    }
  }

  Result<void> check_state(const std::string& unit) {
    char* encoded = nullptr;
    const int result = sd_.bus_path_encode("/org/freedesktop/systemd1/unit", unit.c_str(), &encoded);
    const std::unique_ptr<char, decltype(&std::free)> path(encoded, std::free);
    if (result < 0) return broken_off(result);
    const auto reply = call(path.get(), "org.freedesktop.DBus.Properties", "Get", "ss",
                            "org.freedesktop.systemd1.Unit", "ActiveState");
    if (!reply) return fail(reply.error());
    const char* state = nullptr;
    if (sd_.bus_message_read(reply->get(), "v", "s", &state) <= 0)
      return untrusted("its reply names no state");
    if (is_one_of(state, {"active"})) return {};
    if (is_one_of(state, {"deactivating"})) return refusal("is stopping the scope");
    return untrusted("it started " + unit + ", and then called it '" + text::one_line(state) + "'");
  }

  void withdraw(const std::string& unit) {
    std::ignore = call(manager_path, manager_interface, "StopUnit", "ss", unit.c_str(), "replace");
  }

 private:
  using Message = std::unique_ptr<sd_bus_message, decltype(Library::bus_message_unref)>;

  static Result<void> judge_job(const std::string& outcome) {
    if (outcome == "done") return {};
    if (is_one_of(outcome, {"canceled", "timeout", "failed", "dependency", "skipped", "invalid", "assert",
                            "unsupported", "collected", "once", "frozen", "concurrency"})) {
      return refusal("could not start the scope: " + outcome);
    }
    return untrusted("our job ended with the unknown result '" + text::one_line(outcome) + "'");
  }

  template <class... Arguments>
  Result<Message> call(const char* path, const char* interface, const char* method, Arguments... arguments) {
    sd_bus_error error{};
    sd_bus_message* reply = nullptr;
    const int result =
        sd_.bus_call_method(bus_.get(), service, path, interface, method, &error, &reply, arguments...);
    const std::string words = text::one_line(error.message != nullptr ? error.message : "");
    sd_.bus_error_free(&error);
    if (result >= 0) return Message(reply, sd_.bus_message_unref);
    if (result == -EBADMSG || result == -ECONNRESET) return broken_off(result);
    return refusal("refused: " + words);
  }

  Library sd_;
  std::unique_ptr<sd_bus, decltype(Library::bus_close_unref)> bus_{nullptr, sd_.bus_close_unref};
};

}  // namespace

Result<void> start_scope(const std::string& socket, const std::string& unit, os::Pid member) {
  Conversation manager;
  if (auto opened = manager.open(socket); !opened) return opened;
  auto started = manager.ask_for_scope(unit, member)
                     .and_then([&](const std::string& job) { return manager.await_job(job, unit); })
                     .and_then([&] { return manager.check_state(unit); });
  // The request may stand, and the keeper is about to exit. A scope that is given a zombie stays active for
  // ever.
  if (!started && started.error().code == ErrorCode::containment_unavailable) {
    if (Conversation afresh; afresh.open(socket)) afresh.withdraw(unit);
  }
  return started;
}

tl::unexpected<Error> untrusted(const std::string& why) {
  return fail(ErrorCode::untrusted_manager,
              "the systemd user manager cannot be trusted, so nothing was started: " + why);
}

}  // namespace paddock::containment::systemd
