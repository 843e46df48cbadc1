#include "support/support.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

namespace paddock::test {
namespace {

std::filesystem::path& own_program() {
  static std::filesystem::path path;
  return path;
}

std::chrono::milliseconds time_until(Clock::time_point deadline) {
  return std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
}

/// Prints each skip on one line, in the form that scripts/test gathers.
class SkipReporter : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    if (!test.result()->Skipped()) return;
    std::cout << "SKIPPED: " << test.test_suite_name() << '.' << test.name() << ": "
              << test.result()->GetTestPartResult(0).message() << '\n';
  }
};

}  // namespace

std::filesystem::path built_program(std::string_view name) {
  return (own_program().parent_path() / name).replace_extension(own_program().extension());
}

Arguments child(Arguments role) {
  role.insert(role.begin(), built_program("paddock-test-child").string());
  return role;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in \"" << text << '"';
}

TempFolder::TempFolder()
    : path_(canonical(std::filesystem::temp_directory_path()) /
            ("paddock-" + std::to_string(std::random_device{}()))) {
  if (!std::filesystem::create_directory(path_)) throw std::runtime_error(path_.string() + " exists");
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Witness::await(std::string_view word) {
  const auto deadline = Clock::now() + patience;
  const std::string wanted = "\n" + std::string(word);
  while (heard_.find(wanted) == std::string::npos) {
    if (Clock::now() >= deadline) throw std::runtime_error("nobody said:" + wanted + "\nheard:" + heard_);
    listen(time_until(deadline));
  }
  // A line is one short write, so it arrives whole.
  const auto rest = heard_.find(wanted) + wanted.size();
  return heard_.substr(rest, heard_.find('\n', rest) - rest);
}

int Witness::count(std::string_view word) {
  listen(0ms);
  int lines = 0;
  std::istringstream heard(heard_);
  for (std::string line; std::getline(heard, line);) lines += line.starts_with(word) ? 1 : 0;
  return lines;
}

bool Witness::await_all_gone() {
  const auto deadline = Clock::now() + patience;
  while (anyone_alive()) {
    if (Clock::now() >= deadline) return false;
    listen(time_until(deadline));
  }
  return true;
}

std::string Program::output() const {
  std::ostringstream text;
  text << std::ifstream(folder_.path() / "output").rdbuf();
  return text.str();
}

}  // namespace paddock::test

int main(int argc, char** argv) {
  using namespace paddock::test;
  own_program() = std::filesystem::absolute(argv[0]);
  testing::InitGoogleTest(&argc, argv);
  auto& tests = *testing::UnitTest::GetInstance();
  tests.listeners().Append(new SkipReporter);

  const int status = RUN_ALL_TESTS();
  if (tests.test_to_run_count() == 0) {
    std::cout << "The filter matches no test.\n";
    return EXIT_FAILURE;
  }
  if (tests.skipped_test_count() > 0 && environment_variable("CI") == "true") {
    std::cout << "In CI a skip is a failure.\n";
    return EXIT_FAILURE;
  }
  return status;
}
