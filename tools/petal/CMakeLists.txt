# The petal command. It sees the public headers and its own, and nothing of src/.
include(GNUInstallDirs)
find_package(Iconv REQUIRED) # Part of the C library, except on macOS.

# What the verbs share. The tests link it too.
file(GLOB shared_sources CONFIGURE_DEPENDS cli/*.c input/*.c)
add_library(petal_command_shared STATIC ${shared_sources})
target_include_directories(petal_command_shared PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(petal_command_shared PUBLIC Iconv::Iconv Threads::Threads m)

file(GLOB_RECURSE verb_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM verb_sources ${shared_sources})
add_executable(petal_command ${verb_sources})
target_link_libraries(petal_command PRIVATE petal_command_shared petal_static)
set_target_properties(petal_command PROPERTIES OUTPUT_NAME petal RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS petal_command RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

# The command writes its own man page and completion, so a cross-build has them only with an emulator.
function(petal_generate file destination)
    set(path ${CMAKE_CURRENT_BINARY_DIR}/generated/${file})
    add_custom_command(TARGET petal_command POST_BUILD BYPRODUCTS ${path} VERBATIM
        COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:petal_command> ${ARGN} > ${path})
    install(FILES ${path} DESTINATION ${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
    petal_generate(petal.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
    petal_generate(petal ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
    petal_generate(_petal ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
endif()
