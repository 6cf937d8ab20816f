# Puts a command at the top of the build folder, and installs it with its man page and completion scripts. It writes
# those itself, so a cross-build has them only with an emulator.
function(petal_deliver_command target name component)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    install(TARGETS ${target} RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT ${component})
    if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
        file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
        petal_generate(${target} ${component} ${name}.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
        petal_generate(${target} ${component} ${name} ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
        petal_generate(${target} ${component} _${name} ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
    endif()
endfunction()

# The arguments after the destination are those that make the command print the file.
function(petal_generate target component file destination)
    set(path ${CMAKE_CURRENT_BINARY_DIR}/generated/${file})
    add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${path} VERBATIM
        COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${target}> ${ARGN} > ${path})
    install(FILES ${path} DESTINATION ${destination} COMPONENT ${component})
endfunction()
