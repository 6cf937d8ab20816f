# What `cmake --install` and `cpack` deliver, but for the command, which installs itself. No installed file
# names the prefix, so the whole tree can be moved.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/petal)

set_target_properties(petal_shared PROPERTIES EXPORT_NAME petal)
install(TARGETS petal_shared petal_static EXPORT petal-targets
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
    ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/petal DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
include(tools/cmake/notices.cmake)

install(EXPORT petal-targets NAMESPACE petal:: DESTINATION ${package_folder})
write_basic_package_version_file(petal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tools/cmake/petal-config.cmake tools/cmake/petal-dependencies.cmake
    ${PROJECT_BINARY_DIR}/petal-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tools/cmake/petal.pc.in petal.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/petal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PETAL_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
    if(DPKG_SHLIBDEPS)
        list(APPEND CPACK_GENERATOR DEB)
    endif()
    set(CPACK_PACKAGE_FILE_NAME petal-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_PACKAGE_VENDOR Petal)
    set(CPACK_PACKAGE_CONTACT Petal CACHE STRING "The Maintainer of the .deb")
    set(CPACK_PACKAGE_DESCRIPTION "The shared and static libraries, their headers, and the petal command.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\\\.git|\\\\.cache)(/|$)")
    set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/tools/cmake/debian-layout.cmake)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION database)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # Also makes the package run ldconfig.
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS liblz4-dev) # For static linking.
    if(PETAL_HAVE_ZSTD)
        string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libzstd-dev")
    endif()
    include(CPack)
endif()
