# The manual against the product. ../install builds its programs in C, and the Python package's tests run its Python.
if(NOT TARGET petal_command OR CMAKE_CROSSCOMPILING)
    return()
endif()

# The test project/manual/PAGE types that page's shell examples: `run` says how. The pages that are left out here build
# Petal or time it. Under a sanitizer only the tour runs, since the others would take minutes and strace would fail.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
list(FILTER pages EXCLUDE REGEX "/(benchmarks|contributing|replicas)\\.md$")
foreach(page ${pages})
    get_filename_component(name ${page} NAME_WE)
    file(STRINGS ${page} examples REGEX "^(```sh|```console|\\$ .*)$")
    if(examples AND (PETAL_PLAIN_OBJECTS OR name STREQUAL tour))
        add_test(NAME project/manual/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:petal_command> ${page})
        set_tests_properties(project/manual/${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endforeach()

if(PETAL_PLAIN_OBJECTS)
    add_test(NAME project/manual/complete COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-complete $<TARGET_FILE:petal_command>)
endif()
if(PETAL_PLAIN_OBJECTS AND PETAL_HAVE_ZSTD)
    add_test(NAME project/manual/compile_line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-compile-line ${PROJECT_BINARY_DIR})
endif()
