# What `cmake --install` and `cpack` deliver, but for the commands, which install themselves. No installed file
# names the prefix, so the whole tree can be moved.
#
# There are two components, which become a .deb each. Nothing in "core" needs NATS, or anything of "replica".
include(CMakePackageConfigHelpers)
include(tools/cmake/notices.cmake)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/petal)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# The arguments after the name are the library's targets.
function(petal_install_library component name)
    install(TARGETS ${ARGN} EXPORT ${name}-targets
        RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT ${component}
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component}
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${name}-targets NAMESPACE petal:: DESTINATION ${package_folder} COMPONENT ${component})
    configure_file(tools/cmake/${name}.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
    install(FILES ${notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${name} COMPONENT ${component})
endfunction()

set(components core)
set_target_properties(petal_shared PROPERTIES EXPORT_NAME petal)
petal_install_library(core petal petal_shared petal_static)
install(DIRECTORY include/petal DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT core PATTERN replica.h EXCLUDE)
write_basic_package_version_file(petal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES tools/cmake/petal-config.cmake tools/cmake/petal-dependencies.cmake
    ${PROJECT_BINARY_DIR}/petal-config-version.cmake DESTINATION ${package_folder} COMPONENT core)

if(PETAL_HAVE_NATS)
    list(APPEND components replica)
    set_target_properties(petal_replica_static PROPERTIES EXPORT_NAME replica_static)
    set_target_properties(petal_replica_shared PROPERTIES EXPORT_NAME replica)
    if(NOT APPLE) # A program's own run path does not help this library to find libpetal beside it.
        set_property(TARGET petal_replica_shared APPEND PROPERTY INSTALL_RPATH $ORIGIN)
    endif()
    petal_install_library(replica petal-replica petal_replica_shared petal_replica_static)
    install(FILES include/petal/replica.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/petal COMPONENT replica)
endif()

if(PETAL_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
    if(DPKG_SHLIBDEPS)
        list(APPEND CPACK_GENERATOR DEB)
    endif()
    set(CPACK_PACKAGE_FILE_NAME petal-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_PACKAGE_VENDOR Petal)
    set(CPACK_PACKAGE_CONTACT Petal CACHE STRING "The Maintainer of the .deb")
    set(CPACK_COMPONENTS_ALL ${components})
    set(CPACK_STRIP_FILES ON)
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\\\.git|\\\\.cache)(/|$)")
    set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/tools/cmake/debian-layout.cmake)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION database)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # Also makes the package run ldconfig.
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}) # Where libpetal is.
    set(CPACK_DEB_COMPONENT_INSTALL ON)

    set(CPACK_DEBIAN_CORE_PACKAGE_NAME petal)
    set(CPACK_DEBIAN_CORE_DESCRIPTION "The shared and static libraries, their headers, and the petal command.")
    set(CPACK_DEBIAN_CORE_PACKAGE_RECOMMENDS liblz4-dev) # For static linking.
    if(PETAL_HAVE_ZSTD)
        string(APPEND CPACK_DEBIAN_CORE_PACKAGE_RECOMMENDS ", libzstd-dev")
    endif()

    set(CPACK_DEBIAN_REPLICA_PACKAGE_NAME petal-replica)
    set(CPACK_DEBIAN_REPLICA_DESCRIPTION "Replicas over NATS JetStream: libpetal-replica, and the petal-replica command.")
    set(CPACK_DEBIAN_REPLICA_PACKAGE_DEPENDS "petal (= ${PROJECT_VERSION})")
    set(CPACK_DEBIAN_REPLICA_PACKAGE_RECOMMENDS libnats-dev)
    set(CPACK_DEBIAN_REPLICA_PACKAGE_SUGGESTS nats-server)
    include(CPack)
endif()
