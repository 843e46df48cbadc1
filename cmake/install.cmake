# Nothing that is installed names its own place, so an installation can be moved.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/paddock")

install(TARGETS paddock EXPORT paddock-targets)
install(TARGETS paddock-cli paddock-keeper)
install(DIRECTORY include/paddock TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md)
install(FILES docs/paddock.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

install(EXPORT paddock-targets NAMESPACE paddock:: DESTINATION "${package_folder}")
configure_package_config_file(cmake/paddock-config.cmake.in paddock-config.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(paddock-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/paddock-config.cmake" "${PROJECT_BINARY_DIR}/paddock-config-version.cmake"
        DESTINATION "${package_folder}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_VENDOR "The Paddock authors")
  set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
  set(CPACK_PACKAGE_DESCRIPTION "Runs commands, background jobs and terminals, and can stop all that they started.")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libsystemd0)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libexpected-dev, libutf8proc-dev")
  include(CPack)
endif()
