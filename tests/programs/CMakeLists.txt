set(sources child.cpp child_posix.cpp)
paddock_keep_native(sources)
add_executable(paddock-test-child ${sources})
target_include_directories(paddock-test-child PRIVATE "${PROJECT_SOURCE_DIR}/tests")
if(PADDOCK_SANITIZE)
  # A sanitizer would slow its forks, and add signal handlers to the state that it reports.
  target_compile_options(paddock-test-child PRIVATE -fno-sanitize=all)
  target_link_options(paddock-test-child PRIVATE -fno-sanitize=all)
endif()

add_executable(paddock-test-host host.cpp)
target_link_libraries(paddock-test-host PRIVATE paddock::paddock)
