# The layers, lowest first.
paddock_layer(base FOLDERS base text)
paddock_layer(lifecycle UNIT work USES base)

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(M_ARENA_MAX malloc.h PADDOCK_HAS_ARENAS)
if(PADDOCK_HAS_ARENAS)
  set(unused_heap os/host/heap_nonglibc_posix.cpp)
else()
  set(unused_heap os/host/heap_glibc_linux.cpp)
endif()
paddock_layer(os FOLDERS os/file os/host os/ipc os/process os/system os/terminal os/thread USES base
              WITHOUT ${unused_heap} os/host/loaded_static_linux.cpp)
# So that it is a member of the archive by itself, which a static program can leave out.
set_source_files_properties(os/host/loaded_posix.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
paddock_layer(agent UNIT wire USES os)
paddock_layer(containment USES agent)
paddock_layer(wire USES containment)
paddock_layer(engine UNIT ledger USES wire)
paddock_layer(ledger USES engine)

# A sanitizer cannot follow a child that shares our memory.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND NOT PADDOCK_SANITIZE)
  set(unused_clone keeper/clone_copying_linux.cpp)
else()
  set(unused_clone keeper/clone_x86_64_linux.cpp)
endif()
paddock_layer(keeper USES ledger WITHOUT ${unused_clone} keeper/main.cpp)

paddock_layer(loop FOLDERS os/loop USES os)
paddock_layer(output UNIT work USES base)
paddock_layer(screen USES base)
paddock_layer(range UNIT work USES ledger lifecycle loop)
paddock_layer(work USES output range)
paddock_layer(terminal FOLDERS terminal terminal/dialects USES screen work)
paddock_layer(runtime USES terminal)

# These reach the runtime through its public API alone.
paddock_layer(json UNIT rpc USES base)
paddock_layer(rpc USES json os)
paddock_layer(serve UNIT rpc USES rpc)
paddock_layer(setup USES agent json)
paddock_layer(guard UNIT setup USES rpc setup)
paddock_layer(mcp UNIT rpc USES guard)

# The programs.
paddock_layer(control UNIT rpc USES rpc runtime)
paddock_layer(foreground USES keeper work)
paddock_layer(sentry UNIT cli USES ledger)
paddock_layer(warden UNIT cli USES keeper work)
if(NOT WIN32) # No host has a way to use it there.
  set(shell_layer shell)
  paddock_layer(shell UNIT foreground USES foreground WITHOUT shell/main.cpp)
endif()
paddock_layer(cli USES control foreground mcp sentry serve setup warden ${shell_layer})

# These do little to output but copy it, and optimising them fully would take a third of the whole build.
foreach(unit IN ITEMS ledger runtime rpc setup cli)
  if(NOT MSVC)
    target_compile_options(paddock-unit-${unit} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()

target_link_libraries(paddock-unit-loop PRIVATE paddock::asio)
if(NOT WIN32) # Or, but on x86 Linux, Asio would use a thread key that `exit` deletes under the loop's thread.
  target_compile_definitions(paddock-unit-loop PRIVATE ASIO_HAS_THREAD_KEYWORD_EXTENSION=1)
endif()
target_link_libraries(paddock-unit-screen PRIVATE paddock::utf8proc)
target_link_libraries(paddock-unit-cli PRIVATE paddock::cli11)
set_source_files_properties(cli/arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # CLI11 is slow to compile.
foreach(unit IN ITEMS rpc setup cli)
  target_link_libraries(paddock-unit-${unit} PRIVATE paddock::json)
  target_compile_definitions(paddock-unit-${unit} PRIVATE PADDOCK_VERSION="${PROJECT_VERSION}")
endforeach()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Only its header: the library is loaded when there is a manager to talk to.
  paddock_find_headers(systemd systemd/sd-bus.h)
  target_link_libraries(paddock-unit-containment PRIVATE paddock::systemd)
endif()

# The shell hooks are kept as shell files, and compiled in as text.
foreach(shell bash zsh fish ps1)
  file(READ terminal/dialects/hooks.${shell} ${shell}_hooks)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS terminal/dialects/hooks.${shell})
endforeach()
configure_file(terminal/dialects/hooks.hpp.in generated/terminal/hooks.hpp @ONLY)
target_include_directories(paddock-unit-terminal PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

# So are the files that setup writes.
foreach(script launcher.sh restore.sh bash_env.sh zshenv.zsh opencode/plugins/paddock.js
               opencode/paddock/verdicts.mjs claude/mod.mjs claude/sandbox.mjs)
  get_filename_component(name ${script} NAME_WE)
  file(READ setup/scripts/${script} text)
  string(REGEX REPLACE "# shellcheck [^\n]*\n" "" ${name}_text "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS setup/scripts/${script})
endforeach()
configure_file(setup/scripts/texts.hpp.in generated/setup/texts.hpp @ONLY)
target_include_directories(paddock-unit-setup PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

add_library(paddock STATIC)
add_library(paddock::paddock ALIAS paddock)
paddock_assemble(paddock base os containment wire ledger loop screen work terminal runtime)
target_compile_features(paddock PUBLIC cxx_std_20)
target_include_directories(paddock PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                          "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(paddock PUBLIC tl::expected Threads::Threads PRIVATE paddock::utf8proc ${CMAKE_DL_LIBS})
if(NOT PROJECT_IS_TOP_LEVEL)
  target_compile_definitions(paddock INTERFACE
                             "$<BUILD_INTERFACE:PADDOCK_KEEPER_HINT=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/paddock-keeper${CMAKE_EXECUTABLE_SUFFIX}\">")
endif()

# These programs run under every command of an agent. Being static saves them a sixth of that cost.
function(paddock_link_front target)
  if(NOT PADDOCK_STATIC OR NOT PADDOCK_CAN_BE_STATIC OR PADDOCK_SANITIZE)
    paddock_link_lean(${target})
    return()
  endif()
  target_sources(${target} PRIVATE os/host/loaded_static_linux.cpp)
  target_include_directories(${target} PRIVATE .)
  target_link_options(${target} PRIVATE -static-pie -Wl,--gc-sections)
endfunction()

# It has no loop, and so no Asio.
add_executable(paddock-keeper keeper/main.cpp)
target_include_directories(paddock-keeper PRIVATE . ../include)
paddock_assemble(paddock-keeper base os containment wire ledger keeper)
target_link_libraries(paddock-keeper PRIVATE tl::expected Threads::Threads ${CMAKE_DL_LIBS})
paddock_link_lean(paddock-keeper)

add_executable(paddock-cli)
paddock_assemble(paddock-cli keeper foreground rpc setup cli)
set_target_properties(paddock-cli PROPERTIES OUTPUT_NAME paddock)
target_link_libraries(paddock-cli PRIVATE paddock)
add_dependencies(paddock-cli paddock-keeper)
paddock_link_front(paddock-cli)

if(shell_layer)
  add_executable(paddock-shell shell/main.cpp)
  target_include_directories(paddock-shell PRIVATE .)
  paddock_assemble(paddock-shell keeper foreground)
  target_link_libraries(paddock-shell PRIVATE paddock)
  paddock_link_front(paddock-shell)
  add_dependencies(paddock-shell paddock-keeper)
  add_dependencies(paddock-cli paddock-shell)
endif()
