# What the library links, as targets. It is installed too, so that a program which links the static library
# finds them on its own machine.
find_package(Threads QUIET)
find_library(LZ4_LIBRARY lz4)
if(LZ4_LIBRARY AND NOT TARGET petal::lz4)
    add_library(petal::lz4 UNKNOWN IMPORTED)
    set_target_properties(petal::lz4 PROPERTIES IMPORTED_LOCATION "${LZ4_LIBRARY}")
endif()
