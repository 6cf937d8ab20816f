# What the library links, as targets. It is installed too, so that a program which links the static library
# finds them on its own machine. A library that was built without zstd never names that target,
# and only libpetal-replica names that of NATS.
find_package(Threads QUIET)
find_library(LZ4_LIBRARY NAMES lz4 liblz4)
find_library(ZSTD_LIBRARY NAMES zstd libzstd)
find_library(NATS_LIBRARY nats)
function(petal_import_library target location)
    if(location AND NOT TARGET ${target})
        add_library(${target} UNKNOWN IMPORTED)
        set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${location}")
    endif()
endfunction()
petal_import_library(petal::lz4 "${LZ4_LIBRARY}")
petal_import_library(petal::zstd "${ZSTD_LIBRARY}")
petal_import_library(petal::nats "${NATS_LIBRARY}")
