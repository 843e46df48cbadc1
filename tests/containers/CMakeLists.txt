# Beside a private podman, which needs root.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  foreach(file IN ITEMS custody interrupted strangers unchanged ../abuse/soak)
    get_filename_component(name ${file} NAME)
    paddock_add_run(containers.${name} AS root COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/with-engine.sh"
                    env PADDOCK_BIN=$<TARGET_FILE:paddock-cli> node "${CMAKE_CURRENT_SOURCE_DIR}/${file}.test.mjs")
  endforeach()
  # Its 200 rounds take nearly all of the usual bound on a slow machine.
  set_tests_properties(containers.strangers PROPERTIES ENVIRONMENT PADDOCK_TEST_SECONDS=600)
endif()
