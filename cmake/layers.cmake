# Each layer of src/ is a target, which names the layers that it is built on. Including a header of any other
# layer fails the build.

# paddock_layer(NAME [FOLDERS FOLDER...] [USES LAYER...] [WITHOUT FILE...])
# Makes the object library paddock-layer-NAME from this system's sources in the folders; by default, in NAME.
function(paddock_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES;WITHOUT")
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS ${name})
  endif()
  set(target paddock-layer-${name})
  list(TRANSFORM arg_FOLDERS APPEND "/*.?pp" OUTPUT_VARIABLE patterns)
  file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS ${patterns})
  paddock_keep_native(files)

  set(visible ${arg_FOLDERS})
  foreach(lower IN LISTS arg_USES)
    get_target_property(folders paddock-layer-${lower} PADDOCK_VISIBLE_FOLDERS)
    list(APPEND visible ${folders})
  endforeach()
  list(REMOVE_DUPLICATES visible)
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
  add_library(${target} OBJECT ${sources} "${checked}")
  set_target_properties(${target} PROPERTIES PADDOCK_VISIBLE_FOLDERS "${visible}" UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE tl::expected Threads::Threads)
endfunction()

# Puts these layers' code into a library or a program.
function(paddock_assemble target)
  foreach(layer IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:paddock-layer-${layer}>)
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
