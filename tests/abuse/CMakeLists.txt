if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()
set(node env PADDOCK_BIN=$<TARGET_FILE:paddock-cli> PADDOCK_SANITIZE=${PADDOCK_SANITIZE} node)
set(files soak stalls changes)
if(NOT PADDOCK_SANITIZE) # A sanitizer needs the memory, threads and descriptors that these take away.
  list(APPEND files capacity exhaustion few-processes idle limits surroundings)
endif()
foreach(file IN LISTS files)
  paddock_add_run(abuse.${file} AS root COMMAND ${node} "${CMAKE_CURRENT_SOURCE_DIR}/${file}.test.mjs")
endforeach()

add_executable(paddock-test-filter filter_linux.cpp)
if(NOT PADDOCK_SANITIZE)
  # But for the tests that need those calls themselves.
  foreach(containment IN ITEMS cgroup subreaper)
    paddock_add_run(contract.${containment}.filtered AS root
                    COMMAND $<TARGET_FILE:paddock-test-filter> $<TARGET_FILE:paddock-contract-tests>
                            --gtest_filter=*/${containment}-As*:FailedLaunches*:FailedReports*:Cgroups.OfADeadHost*)
  endforeach()
endif()
