# What earlier releases froze. docs/contributing.md explains the files here, and how to add to them.

# Every public header, and an assertion for every enum in them.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/petal/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header ${headers})
    string(APPEND includes "#include \"${header}\"\n")
    file(STRINGS ${header} enums REGEX "^typedef enum ")
    string(REGEX MATCHALL "enum petal_[a-z_0-9]+" enums "${enums}")
    foreach(enum ${enums})
        string(APPEND assertions "_Static_assert(sizeof(${enum}) == 4, \"${enum} is 32 bits\");\n")
    endforeach()
endforeach()
configure_file(headers.c.in headers.c @ONLY)
add_library(compat_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/headers.c)
target_link_libraries(compat_headers PRIVATE petal_static)
add_dependencies(portability_tests compat_headers)

if(PETAL_PLAIN_OBJECTS AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    add_test(NAME compat/abi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-abi ${CMAKE_C_COMPILER}
        $<TARGET_FILE:petal_shared> $<TARGET_FILE:petal_static>)
endif()

add_executable(compat_golden_make golden_make.c history.c)
target_link_libraries(compat_golden_make PRIVATE petal_static)

# Today's side of check-release.
file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.c)
add_executable(compat_tool ${scenario_sources})
target_link_libraries(compat_tool PRIVATE petal_static)

add_compile_definitions(COMPAT_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
petal_add_test(compat golden_test.c frozen.c history.c)
petal_add_test(compat features_test.c frozen.c scenarios/contents.c)
add_test(NAME compat/frozen COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-frozen)
