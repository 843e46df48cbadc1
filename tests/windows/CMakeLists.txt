if(WIN32)
  add_test(NAME windows.clients COMMAND node "${CMAKE_CURRENT_SOURCE_DIR}/clients.test.mjs")
  set_tests_properties(windows.clients PROPERTIES TIMEOUT 300 ENVIRONMENT
                       "PADDOCK_BIN=$<TARGET_FILE:paddock-cli>;PADDOCK_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()
