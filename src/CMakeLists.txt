# Adds this system's sources to a target, with each folder as one unit.
function(paddock_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  paddock_keep_native(sources)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")

  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" group "${source}")
    # Kept apart so that the keeper links no Asio, and so that CLI11 is compiled alone.
    if(source MATCHES "/os/(loop|watch|stream)[^/]*$|/cli/arguments\\.cpp$")
      string(APPEND group "_apart")
    endif()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_library(paddock STATIC)
add_library(paddock::paddock ALIAS paddock)
paddock_sources(paddock base/*.cpp text/*.cpp os/*.cpp output/*.cpp screen/*.cpp containment/*.cpp keeper/wire.cpp
                range/*.cpp owners/*.cpp jobs/*.cpp terminal/*.cpp runtime/*.cpp)
target_compile_features(paddock PUBLIC cxx_std_20)
target_include_directories(paddock PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                          "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(paddock PUBLIC tl::expected Threads::Threads PRIVATE "$<BUILD_INTERFACE:paddock::asio>")
target_link_libraries(paddock PRIVATE paddock::utf8proc)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Only its header: the library is loaded when there is a manager to talk to.
  paddock_find_headers(systemd systemd/sd-bus.h)
  target_link_libraries(paddock PRIVATE "$<BUILD_INTERFACE:paddock::systemd>" ${CMAKE_DL_LIBS})
endif()

# The shell hooks are kept as shell files, and compiled in as text.
foreach(shell bash zsh)
  file(READ terminal/hooks/hooks.${shell} ${shell}_hooks)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS terminal/hooks/hooks.${shell})
endforeach()
configure_file(terminal/hooks/hooks.hpp.in generated/terminal/hooks.hpp @ONLY)
target_include_directories(paddock PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

# The linker takes only what the keeper uses from the library, which leaves out the loop and Asio.
add_executable(paddock-keeper)
paddock_sources(paddock-keeper keeper/main.cpp keeper/keeper.cpp keeper/host_link*.cpp keeper/spawn*.cpp
                keeper/system*.cpp keeper/*_windows.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # A sanitizer cannot follow a change of stack.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT PADDOCK_SANITIZE)
    paddock_sources(paddock-keeper keeper/clone_x86_64.cpp)
  else()
    paddock_sources(paddock-keeper keeper/clone_copying.cpp)
  endif()
endif()
target_link_libraries(paddock-keeper PRIVATE paddock)
paddock_link_lean(paddock-keeper)
if(NOT PROJECT_IS_TOP_LEVEL)
  target_compile_definitions(paddock INTERFACE
                             "$<BUILD_INTERFACE:PADDOCK_KEEPER_HINT=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/paddock-keeper${CMAKE_EXECUTABLE_SUFFIX}\">")
endif()

# What the program offers to other processes. A library of its own, so that fuzzers can link it.
add_library(paddock-serving STATIC)
paddock_sources(paddock-serving json/*.cpp mcp/*.cpp control/*.cpp)
target_link_libraries(paddock-serving PUBLIC paddock paddock::json)
target_compile_definitions(paddock-serving PUBLIC PADDOCK_VERSION="${PROJECT_VERSION}")

add_executable(paddock-cli)
paddock_sources(paddock-cli cli/*.cpp)
set_target_properties(paddock-cli PROPERTIES OUTPUT_NAME paddock)
target_link_libraries(paddock-cli PRIVATE paddock-serving paddock::cli11)
add_dependencies(paddock-cli paddock-keeper)
paddock_link_lean(paddock-cli)
