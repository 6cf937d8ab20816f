# fuzz.h says how a target is written and built.
option(PETAL_LIBFUZZER "Also build the fuzz targets with libFuzzer (needs clang)" OFF)

add_library(fuzz_samples STATIC samples.c)
target_link_libraries(fuzz_samples PUBLIC petal_testing)

# Both are always compiled, so that the linter and every compiler see them.
foreach(driver seeded libfuzzer)
    add_library(${driver}_driver OBJECT ${driver}.c)
    target_link_libraries(${driver}_driver PRIVATE petal_testing)
endforeach()

function(petal_add_fuzzer name target driver)
    add_executable(${target} ${name}_fuzz.c)
    target_link_libraries(${target} PRIVATE ${driver} fuzz_samples)
    include(${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzz.cmake OPTIONAL)
endfunction()

add_custom_target(libfuzzers)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzz.c)
foreach(source ${sources})
    string(REGEX REPLACE "_fuzz\\.c$" "" name ${source})
    petal_add_fuzzer(${name} fuzz_${name} seeded_driver)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name})
    if(PETAL_LIBFUZZER)
        petal_add_fuzzer(${name} libfuzzer_${name} libfuzzer_driver)
        target_link_options(libfuzzer_${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(libfuzzers libfuzzer_${name})
    endif()
endforeach()
