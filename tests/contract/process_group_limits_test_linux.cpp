// What `process-group` cannot do on Linux, and does not claim to.
#include "contract/contract_linux.hpp"

namespace paddock::test {
namespace {

CONTRACT_SUITE(ProcessGroupLimits, std::vector{Containment::process_group});

// The survivor also holds the output pipe, which must not delay the end.
TEST_P(ProcessGroupLimits, ADaemonThatTakesOffTheMarkSurvives) {
  Witness witness;
  Runtime runtime(options());
  Arguments argv = child({"escape", witness.path(), "daemon"});
  argv.insert(argv.begin(), {"bash", "-c", R"(ulimit -S -x hard && exec "$@")", "bash"});
  auto range = start(runtime, {.argv = argv});
  witness.await("escaped");
  witness.await("ready");
  const Status status = stop_and_await(range);
  EXPECT_TRUE(proven_empty(status, State::killed));
  EXPECT_EQ(status.proof, Proof::observed);
  EXPECT_TRUE(witness.anyone_alive());
}

class AsRootHiddenProcesses : public Contract {
  void SetUp() override {
    if (environment_variable("PADDOCK_TEST_PID_NAMESPACE").empty()) GTEST_SKIP() << "needs namespaces";
  }
};
INSTANTIATE_TEST_SUITE_P(, AsRootHiddenProcesses, testing::Values(Containment::process_group), test_name);

TEST_P(AsRootHiddenProcesses, LeaveTheEndUnconfirmed) {
  // The build's folder may be closed to another user, so the programs are copied.
  const std::string script =
      R"(mount -t proc -o "$1" proc /proc && cd "$PADDOCK_TEST_SANDBOX" && cp "$2" "$3" . && )"
      R"(exec setpriv --reuid 65534 --regid 65534 --clear-groups ./paddock-test-host process-group wait true)";
  for (const std::string hiding : {"hidepid=0", "hidepid=1", "hidepid=2"}) {
    Program app({"unshare", "--mount", "sh", "-c", script, "sh", hiding, built_program("paddock-test-host"),
                 built_program("paddock-keeper")});
    const bool hides = hiding != "hidepid=0";
    EXPECT_EQ(app.wait().exit_code, hides ? 1 : 0) << hiding;
    EXPECT_EQ(app.output(),
              hides ? "could not confirm the range is gone: the process table could not be read whole" : "");
  }
}

}  // namespace
}  // namespace paddock::test
