cmake_minimum_required(VERSION 3.22)
project(paddock VERSION 0.1.0 DESCRIPTION "The process runtime for AI agents" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PADDOCK_WERROR "Treat compiler warnings as errors" OFF)
set(PADDOCK_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
