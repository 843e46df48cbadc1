if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR PADDOCK_SANITIZE)
  return()
endif()
add_executable(paddock-test-sabotage sabotage_linux.cpp)
paddock_add_run(self-test AS root COMMAND env PADDOCK_BIN=$<TARGET_FILE:paddock-cli> node
                "${CMAKE_CURRENT_SOURCE_DIR}/self-test.test.mjs")
