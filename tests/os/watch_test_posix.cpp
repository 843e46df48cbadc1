#include <array>

#include "os/loop/process_watch.hpp"
#include "os/system/posix.hpp"
#include "support/support.hpp"

namespace paddock::test {
namespace {

TEST(Watches, TakeNoEventOfAClosedDescriptorForAnExit) {
  Witness witness;
  const Program program(child({"linger", witness.path()}));
  const auto entry = os::inspect(program.pid());
  ASSERT_TRUE(entry);

  os::Loop loop;
  std::array<std::optional<os::Watch>, 2> ended_pipes;
  std::unique_ptr<os::Watch> process;
  bool heard = false;
  Delivery<bool> heard_while_alive;
  Delivery<bool> heard_at_last;
  const auto put_process_in_place_of = [&](std::optional<os::Watch>& pipe) {
    pipe.reset();
    process = os::watch_process(loop, entry->id);
    process->when_exited([&] { heard_at_last(heard = true); });
    loop.post([&] { heard_while_alive(heard); });
  };
  // On the loop's own thread, so that it learns of both pipes at once. The first closes the second.
  loop.post([&] {
    for (const std::size_t index : {0U, 1U}) {
      ended_pipes[index].emplace(loop, std::move(os::make_pipe().value()[0]));
      ended_pipes[index]->when_readable([&, index] { put_process_in_place_of(ended_pipes[1 - index]); });
    }
  });

  EXPECT_FALSE(heard_while_alive.take());
  program.kill();
  EXPECT_TRUE(heard_at_last.take());
  loop.stop();
}

}  // namespace
}  // namespace paddock::test
