# To add a folder of tests, give it a CMakeLists.txt that calls paddock_add_tests(). It is found by itself.
if(NOT TARGET GTest::gtest)
  find_package(GTest REQUIRED)
endif()

# Tests are compiled far more often than they are run for long. PADDOCK_UNITY is for the product's layers alone.
set(CMAKE_UNITY_BUILD ON)
if(NOT MSVC)
  add_compile_options(-O0)
endif()

# Each test is labelled with the first part of its name. These, which cross every layer in a minute, are `quick` too.
string(JOIN "|" quick_tests "^(jobs|os|output|terminal|work|contract\\.subreaper\\.root)$"
       "^clients\\.(control|mcp-(host|input|jobs|run|terminal|tools)|run|serve|shell|wrap)$")

# paddock_add_run(NAME [AS root|user] COMMAND PROGRAM [ARG...])
# One CTest entry. On Linux it runs inside support/sandbox_linux.sh, which explains AS.
function(paddock_add_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "AS" "COMMAND")
  if(NOT arg_AS)
    set(arg_AS anyone)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    list(PREPEND arg_COMMAND bash "${PROJECT_SOURCE_DIR}/tests/support/sandbox_linux.sh" ${arg_AS})
  else()
    list(PREPEND arg_COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR})
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  string(REGEX REPLACE "\\..*" "" labels ${name})
  if(name MATCHES "${quick_tests}")
    list(APPEND labels quick)
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${labels}")
  if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux") # There the sandbox has a limit, and cleans up after it.
    set_tests_properties(${name} PROPERTIES TIMEOUT 300)
  endif()
endfunction()

# paddock_add_tests(AREA [NO_RUN] SOURCES FILE... [LIBRARIES TARGET...])
# Builds paddock-AREA-tests, which sees the internal headers and support/, and runs it as the CTest entry AREA.
function(paddock_add_tests area)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_RUN" "" "SOURCES;LIBRARIES")
  set(target paddock-${area}-tests)
  paddock_keep_native(arg_SOURCES)
  add_executable(${target} ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE paddock-test-support ${arg_LIBRARIES})
  add_dependencies(${target} paddock-keeper paddock-test-child paddock-test-host)
  if(NOT arg_NO_RUN)
    paddock_add_run(${area} COMMAND $<TARGET_FILE:${target}>)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
list(TRANSFORM folders REPLACE "/CMakeLists.txt$" "")
foreach(folder IN LISTS folders)
  add_subdirectory("${folder}")
endforeach()
