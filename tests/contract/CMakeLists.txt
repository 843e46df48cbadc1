paddock_add_tests(contract NO_RUN SOURCES
  contract.cpp
  contract_linux.cpp
  contract_macos.cpp
  contract_windows.cpp
  command_test.cpp
  stop_test.cpp
  stream_test.cpp
  escape_test_posix.cpp
  shell_test_posix.cpp
  guest_test_posix.cpp
  proof_test_linux.cpp
  adoption_test_linux.cpp
  process_group_limits_test_linux.cpp
  launch_failure_test_linux.cpp
  fault_injector_linux.cpp
  system_test_windows.cpp
  terminal_test_windows.cpp)

# Newer architectures have only these calls' successors.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(older_calls "CALL(dup2),CALL(mkdir),CALL(fork),CALL(vfork),")
endif()
set_source_files_properties(fault_injector_linux.cpp PROPERTIES COMPILE_DEFINITIONS "OLDER_CALLS=${older_calls}")

# Each test's name ends in its containment. Suites named AsRoot* and AsUser* make sense for that identity alone.
set(program $<TARGET_FILE:paddock-contract-tests>)
if(WIN32)
  add_dependencies(paddock-contract-tests paddock-cli)
  foreach(containment IN ITEMS job_object process_group)
    paddock_add_run(contract.${containment} COMMAND ${program} --gtest_filter=*/${containment})
  endforeach()
  return()
elseif(APPLE)
  paddock_add_run(contract.process_group COMMAND ${program})
  return()
endif()
foreach(containment IN ITEMS cgroup subreaper process_group)
  paddock_add_run(contract.${containment}.root AS root COMMAND ${program} --gtest_filter=*/${containment}-AsUser*)
  paddock_add_run(contract.${containment}.user AS user COMMAND ${program} --gtest_filter=*/${containment}-AsRoot*)
endforeach()
paddock_add_run(contract.adoption COMMAND ${program} --gtest_filter=Adoption.*)
if(NOT PADDOCK_SANITIZE)
  paddock_add_run(contract.strangers COMMAND ${program} --gtest_filter=Strangers.*)
endif()
