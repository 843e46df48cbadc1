cmake_minimum_required(VERSION 3.22)
project(paddock VERSION 0.1.0 DESCRIPTION "The process runtime for AI agents" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PADDOCK_WERROR "Treat compiler warnings as errors" $ENV{PADDOCK_WERROR})
option(PADDOCK_UNITY "Compile the sources in a few large units, which takes a third of the time" ON)
option(PADDOCK_STATIC "Link paddock and paddock-shell statically, where glibc allows it" ON)
set(PADDOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

set(CMAKE_UNITY_BUILD ${PADDOCK_UNITY})
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage) # It takes the sources in a unity file for headers.
endif()
add_subdirectory(src)
include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT PADDOCK_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
