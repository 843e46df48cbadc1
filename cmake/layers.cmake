# Each layer of src/ names the layers that it is built on. Including a header of any other layer fails the build.
# Layers that are always linked together may share a unit of compilation, since most of the compiler's time goes to
# the templates that they have in common.

# paddock_layer(NAME [UNIT UNIT] [FOLDERS FOLDER...] [USES LAYER...] [WITHOUT FILE...])
# Adds this system's sources in the folders to the object library paddock-unit-UNIT. Both are NAME by default.
function(paddock_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" UNIT "FOLDERS;USES;WITHOUT")
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS ${name})
  endif()
  if(NOT arg_UNIT)
    set(arg_UNIT ${name})
  endif()
  list(TRANSFORM arg_FOLDERS APPEND "/*.?pp" OUTPUT_VARIABLE patterns)
  file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS ${patterns})
  paddock_keep_native(files)

  set(visible ${arg_FOLDERS})
  foreach(lower IN LISTS arg_USES)
    get_directory_property(folders PADDOCK_VISIBLE_TO_${lower})
    list(APPEND visible ${folders})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_directory_properties(PROPERTIES PADDOCK_VISIBLE_TO_${name} "${visible}")
  set(checked "${CMAKE_CURRENT_BINARY_DIR}/${name}.checked")
  add_custom_command(
    OUTPUT "${checked}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DVISIBLE=${visible}" "-DSTAMP=${checked}" -P
            "${PROJECT_SOURCE_DIR}/cmake/check-layer.cmake"
    DEPENDS ${files}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking what the layer ${name} includes"
    VERBATIM)

  set(sources ${files})
  if(arg_WITHOUT)
    list(REMOVE_ITEM sources ${arg_WITHOUT})
  endif()
  set(target paddock-unit-${arg_UNIT})
  if(NOT TARGET ${target})
    add_library(${target} OBJECT)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(${target} PRIVATE tl::expected Threads::Threads)
  endif()
  target_sources(${target} PRIVATE ${sources} "${checked}")
endfunction()

# Puts these units' code into a library or a program.
function(paddock_assemble target)
  foreach(unit IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:paddock-unit-${unit}>)
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
