# The tests on Windows: those of this folder, and the library's, but for the ones that need POSIX itself.
target_include_directories(petal_testing PUBLIC support/windows)
target_include_directories(petal_testing SYSTEM PUBLIC ${PETAL_ZSTD_INCLUDES})
target_link_libraries(petal_testing PUBLIC -l:libwinpthread.a)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    compat/*_test.c unit/*_test.c store/*_test.c fault/*_test.c windows/*_test.c)
file(STRINGS windows/posix_only.txt left_out REGEX "^[a-z]")
list(TRANSFORM left_out REPLACE " .*" _test.c)
list(REMOVE_ITEM sources ${left_out})

set(scratch ${PROJECT_BINARY_DIR}/scratch)
file(MAKE_DIRECTORY ${scratch})
foreach(source ${sources})
    string(REGEX REPLACE "_test\\.c$" "" name ${source})
    string(REPLACE / _ target ${name}_test)
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE petal_testing)
    add_test(NAME ${name} COMMAND ${target} WORKING_DIRECTORY ${scratch})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

# What the folders' own lists add elsewhere.
add_compile_definitions(COMPAT_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/compat"
    GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/compat/filters")
target_sources(compat_golden_test PRIVATE compat/frozen.c compat/history.c)
target_sources(compat_features_test PRIVATE compat/frozen.c compat/scenarios/contents.c)
target_sources(unit_txn_serializable_test PRIVATE unit/txn/checker.c unit/txn/script.c)
