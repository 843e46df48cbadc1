// Plays every command that the tests need, well behaved or not: paddock-test-child ROLE [ARG...]
#include "programs/child.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

namespace paddock::test {
namespace {

void print_arguments(const std::vector<std::string>& argv) {
  for (std::size_t i = 2; i < argv.size(); ++i) std::cout << '[' << argv[i] << ']';
}

void print_variables(const std::vector<std::string>& argv) {
  for (std::size_t i = 2; i < argv.size(); ++i) {
    const char* value = std::getenv(argv[i].c_str());
    std::cout << '[' << (value != nullptr ? value : "unset") << ']';
  }
}

void alternate_streams(const std::vector<std::string>& argv) {
  for (std::size_t i = 2; i < argv.size(); ++i) (i % 2 == 0 ? std::cout : std::cerr) << argv[i] << std::flush;
}

void count_to(int last) {
  for (int number = 1; number <= last; ++number) std::cout << number << '\n';
}

}  // namespace

int play(const std::vector<std::string>& argv) {
  std::ios::sync_with_stdio(false);
  const std::string& role = argv.at(1);
  prepare(role);
  if (role == "exit") return std::stoi(argv.at(2));
  if (role == "arguments") {
    print_arguments(argv);
  } else if (role == "variables") {
    print_variables(argv);
  } else if (role == "alternate") {
    alternate_streams(argv);
  } else if (role == "count") {
    count_to(std::stoi(argv.at(2)));
  } else if (role == "folder") {
    std::cout << std::filesystem::current_path().string();
  } else if (role == "cat") {
    std::cout << std::cin.rdbuf();
  } else if (role == "sleep") {
    std::cout << "asleep\n" << std::flush;
    std::this_thread::sleep_for(lifetime);
  } else if (role == "hoard") {
    const std::string megabytes(std::stoul(argv.at(2)) << 20, 'x');
    std::cout << megabytes.back() << std::flush;
    std::this_thread::sleep_for(lifetime);
  } else if (role == "linger" || role == "stubborn") {
    if (role == "stubborn") ignore_requests_to_stop();
    join_witness(argv.at(2));
    say("ready");
    linger();
  } else if (const auto exit_code = play_native_role(argv)) {
    return *exit_code;
  } else {
    std::cerr << "unknown role: " << role << '\n';
    return 2;
  }
  return 0;
}

}  // namespace paddock::test
