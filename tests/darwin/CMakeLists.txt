# The Darwin layer: Paddock's process code for macOS, unchanged, on a few of Darwin's calls that are answered by
# Linux. It tests Paddock's logic, and not Apple's kernel. Its programs go in bin/darwin.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR PADDOCK_SANITIZE)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/darwin")
set(src "${PROJECT_SOURCE_DIR}/src")

foreach(header IN ITEMS libproc.h mach/mach_time.h sys/event.h sys/proc.h sys/sysctl.h)
  file(CONFIGURE OUTPUT include/${header} CONTENT "#include \"darwin/darwin.hpp\"\n")
endforeach()
file(CONFIGURE OUTPUT include/sys/syslimits.h CONTENT "#include <linux/limits.h>\n")

# Processes, containment, the keeper and the terminal are as on macOS. Files, sockets, ports and the host stay Linux's.
file(GLOB_RECURSE system CONFIGURE_DEPENDS "${src}/os/*.cpp" "${src}/containment/*.cpp" "${src}/keeper/*.cpp")
list(FILTER system EXCLUDE REGEX "_(windows|glibc_linux|static_linux)\\.cpp$|/os/loop/[^/]*$")
list(FILTER system EXCLUDE REGEX "/(containment|keeper|os/process|os/terminal)/[^/]*_linux\\.cpp$")
list(FILTER system EXCLUDE REGEX "/os/(file|host|ipc|system|thread)/[^/]*_macos\\.cpp$")
list(TRANSFORM system REPLACE "(ports|sockets)_macos" "\\1_linux")
list(APPEND system "${src}/os/process/proc_numbers_linux.cpp")
set(keeper ${system})
list(FILTER keeper INCLUDE REGEX "/keeper/[^/]*$")
list(REMOVE_ITEM system ${keeper})

add_library(paddock-darwin STATIC ${system} kqueue_linux.cpp proc_linux.cpp queries_linux.cpp)
paddock_assemble(paddock-darwin base wire ledger loop screen work terminal runtime)
set_target_properties(paddock-darwin PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(kqueue_linux.cpp proc_linux.cpp queries_linux.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(paddock-darwin PUBLIC "${PROJECT_SOURCE_DIR}/include" "${src}" "${PROJECT_SOURCE_DIR}/tests"
                                          PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include")
target_link_libraries(paddock-darwin PUBLIC tl::expected Threads::Threads paddock::utf8proc)

function(paddock_add_darwin_program name)
  add_executable(darwin-${name} ${ARGN})
  set_target_properties(darwin-${name} PROPERTIES OUTPUT_NAME ${name} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(darwin-${name} PRIVATE paddock-darwin)
  paddock_link_lean(darwin-${name})
endfunction()

paddock_add_darwin_program(paddock-keeper ${keeper})
list(FILTER keeper EXCLUDE REGEX "/main\\.cpp$")
paddock_add_darwin_program(paddock ${keeper})
paddock_assemble(darwin-paddock foreground rpc setup cli)
paddock_add_darwin_program(paddock-test-host ../programs/host.cpp)
paddock_add_darwin_program(paddock-test-child ../programs/child.cpp ../programs/child_posix.cpp)
paddock_add_darwin_program(paddock-contract-tests
  ../support/support.cpp
  ../support/support_posix.cpp
  ../contract/contract.cpp
  ../contract/contract_macos.cpp
  ../contract/command_test.cpp
  ../contract/stop_test.cpp
  ../contract/escape_test_posix.cpp
  ../contract/shell_test_posix.cpp
  ../contract/guest_test_posix.cpp
  ../contract/adoption_test_linux.cpp
  sandbox_test_linux.cpp)
target_link_libraries(darwin-paddock-contract-tests PRIVATE GTest::gtest)
add_dependencies(darwin-paddock darwin-paddock-keeper)
add_dependencies(darwin-paddock-contract-tests darwin-paddock-keeper darwin-paddock-test-host darwin-paddock-test-child)

# As root, for a pid namespace in which orphans fall to process 1, as they do to launchd.
set(program $<TARGET_FILE:darwin-paddock-contract-tests>)
paddock_add_run(darwin.contract AS root COMMAND ${program} --gtest_filter=-Strangers.*)
paddock_add_run(darwin.strangers AS root COMMAND ${program} --gtest_filter=Strangers.*)
paddock_add_run(darwin.pipeline AS root COMMAND env PADDOCK_BIN=$<TARGET_FILE:darwin-paddock> node
                "${CMAKE_CURRENT_SOURCE_DIR}/pipeline.test.mjs")
