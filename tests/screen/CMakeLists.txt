paddock_add_tests(screen SOURCES screen_test.cpp highlights_test.cpp resize_test.cpp cost_test_posix.cpp memory_test_linux.cpp)

# For clients/screen.test.js.
add_executable(paddock-test-screen driver.cpp)
target_include_directories(paddock-test-screen PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(paddock-test-screen PRIVATE paddock::paddock)
