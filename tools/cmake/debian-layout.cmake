# CPack runs this on the installed tree, before it packs it. Debian has places of its own for two things: its zsh
# looks for a package's completion in vendor-completions, and its policy wants the notices in "copyright".
if(CPACK_GENERATOR STREQUAL DEB)
    set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
    if(EXISTS ${share}/zsh/site-functions)
        file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
    endif()
    file(RENAME ${share}/doc/petal/NOTICES ${share}/doc/petal/copyright)
endif()
