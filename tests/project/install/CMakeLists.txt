# The programs in the README and in the manual build and run. `check`, beside this file, builds the
# README's against an installed Petal; `tools/dev install-check` runs that.
function(petal_test_page name page)
    add_custom_command(OUTPUT ${name}.c
        COMMAND ${CMAKE_COMMAND} -D PAGE=${PROJECT_SOURCE_DIR}/${page} -D OUTPUT=${name}.c
            -P ${CMAKE_CURRENT_SOURCE_DIR}/extract-program.cmake
        DEPENDS ${PROJECT_SOURCE_DIR}/${page} extract-program.cmake)
    add_executable(install_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
    target_link_libraries(install_${name} PRIVATE petal_shared)
    add_test(NAME project/install/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-program $<TARGET_FILE:install_${name}>)
endfunction()

petal_test_page(readme README.md)
petal_test_page(embedding docs/embedding.md)

# The tests need no C++ compiler, but use one that is there. `check` always runs this program.
find_program(PETAL_CXX c++)
if(PETAL_CXX AND PETAL_PLAIN_OBJECTS)
    enable_language(CXX)
    foreach(kind static shared)
        add_executable(install_exception_${kind} exception.cpp commit_turns.c)
        target_include_directories(install_exception_${kind} PRIVATE ${PROJECT_SOURCE_DIR}/src)
        target_link_libraries(install_exception_${kind} PRIVATE petal_${kind})
        add_test(NAME project/install/exception_${kind}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-program $<TARGET_FILE:install_exception_${kind}>)
    endforeach()
endif()
