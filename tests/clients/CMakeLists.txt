# Tests that use the built program as its callers do. scripts/test installs their npm packages.
# Their commands need Linux's tools, such as setsid.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(GLOB files CONFIGURE_DEPENDS *.test.js)
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    paddock_add_run(clients.${name} COMMAND env PADDOCK_BIN=$<TARGET_FILE:paddock-cli> node "${file}")
    set_property(TEST clients.${name} APPEND PROPERTY ENVIRONMENT "PADDOCK_SANITIZE=${PADDOCK_SANITIZE}")
  endforeach()
endif()
