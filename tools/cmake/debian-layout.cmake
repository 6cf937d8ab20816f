# CPack runs this on the installed tree, before it packs it. Debian has places of its own for two things: its zsh
# looks for a package's completion in vendor-completions, and its policy wants the notices in "copyright".
if(CPACK_GENERATOR STREQUAL DEB)
    file(GLOB shares ${CPACK_TEMPORARY_DIRECTORY}/*${CPACK_PACKAGING_INSTALL_PREFIX}/share) # One for each package.
    foreach(share ${shares})
        if(EXISTS ${share}/zsh/site-functions)
            file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
        endif()
        file(GLOB documents ${share}/doc/*)
        file(RENAME ${documents}/NOTICES ${documents}/copyright)
    endforeach()
endif()
