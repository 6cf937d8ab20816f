# Each tests/FOLDER/NAME_test.c is one program, and the test FOLDER/NAME. A folder that needs more than that
# has a CMakeLists.txt of its own.
if(NOT WIN32)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
endif()

# The tests freely use small random numbers of 64 bits as sizes. The library itself has no such exception.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_compile_options(-Wno-conversion)
endif()

add_compile_definitions(${PETAL_ZSTD_DEFINITIONS})
add_compile_options(${like_macos})

# The library, with the tests' allocator in place of its own.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
if(WIN32)
    list(TRANSFORM support_sources REPLACE "/main\\.c$" /windows/main.c)
endif()
add_library(petal_testing STATIC ${support_sources} $<TARGET_OBJECTS:petal_objects>)
target_include_directories(petal_testing PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src .)
target_link_libraries(petal_testing PUBLIC $<TARGET_NAME_IF_EXISTS:PkgConfig::CHECK> ${PETAL_LIBRARIES})
if(WIN32)
    include(windows/tests.cmake)
    return()
endif()

# The tests whose results could differ between processors. `tools/dev arm` builds these alone.
add_custom_target(portability_tests)

# The tests that start no other program of ours, with the label "library". `tools/dev 32-bit` runs these.
add_custom_target(library_tests)

# Those of them that use real files, with the label "real_files". `tools/dev macos` runs these.
add_custom_target(real_file_tests)

# Sanitizers, coverage and assertions add symbols and data of their own, so tests that read object files stay out.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING AND NOT PETAL_ASSERTIONS
        AND NOT CMAKE_C_FLAGS MATCHES "sanitize|coverage")
    set(PETAL_PLAIN_OBJECTS ON)
endif()

function(petal_add_test folder source)
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "_test$" "" short ${name})
    string(REPLACE / _ target ${folder}_${name})
    add_executable(${target} ${source} ${ARGN})
    target_link_libraries(${target} PRIVATE petal_testing)
    add_test(NAME ${folder}/${short} COMMAND ${target})
    set_tests_properties(${folder}/${short} PROPERTIES SKIP_RETURN_CODE 77)
    if(NOT folder MATCHES "^(cli|replica)$" OR short STREQUAL number)
        add_dependencies(library_tests ${target})
        set_tests_properties(${folder}/${short} PROPERTIES LABELS library)
        file(STRINGS ${source} uses_real_files REGEX "test_path\\(|frozen_for_each")
        if(uses_real_files)
            add_dependencies(real_file_tests ${target})
            set_property(TEST ${folder}/${short} APPEND PROPERTY LABELS real_files)
        endif()
    endif()
    if(folder MATCHES "^(unit/(filter|bloom|os)|compat)$")
        add_dependencies(portability_tests ${target})
    endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    * unit/* store/* project/* web/*)
list(REMOVE_ITEM folders windows)
if(NOT TARGET petal_replica_static OR NOT NATS_SERVER)
    list(REMOVE_ITEM folders replica)
endif()
foreach(folder ${folders})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
        if(folder STREQUAL replica) # They start servers, so `tools/dev test` leaves them to `replica-check`.
            set_property(DIRECTORY replica PROPERTY LABELS replica)
        endif()
    else()
        file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.c)
        foreach(source ${sources})
            petal_add_test(${folder} ${source})
        endforeach()
    endif()
endforeach()

# `tools/dev sweep-check` runs these, to keep `tools/dev test` short.
set_property(TEST fault/crash fault/sweep APPEND PROPERTY LABELS sweep)
