if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  paddock_add_run(contract.systemd_scope.user AS managed-user
                  COMMAND $<TARGET_FILE:paddock-contract-tests> --gtest_filter=*/systemd_scope-AsRoot*)
  set_tests_properties(contract.systemd_scope.user PROPERTIES COST 100) # The longest starts first.
  paddock_add_run(contract.systemd_scope.root AS managed-root
                  COMMAND $<TARGET_FILE:paddock-contract-tests> --gtest_filter=AsRoot*/systemd_scope)
  set(node env PADDOCK_BIN=$<TARGET_FILE:paddock-cli> node)
  paddock_add_run(systemd.manager AS managed-root COMMAND ${node} "${CMAKE_CURRENT_SOURCE_DIR}/manager.test.mjs")
  paddock_add_run(systemd.stand-in AS root COMMAND ${node} "${CMAKE_CURRENT_SOURCE_DIR}/stand-in.test.mjs")
endif()
