# zstd is optional. If PETAL_ZSTD allows it and it is installed, this sets PETAL_HAVE_ZSTD, and adds it to what the
# library links.
if(PETAL_ZSTD) # ON or AUTO.
    find_path(ZSTD_INCLUDE_DIR zstd.h)
    if(ZSTD_INCLUDE_DIR AND ZSTD_LIBRARY)
        set(PETAL_HAVE_ZSTD ON)
        set(PETAL_ZSTD_INCLUDES ${ZSTD_INCLUDE_DIR})
        set(PETAL_ZSTD_FLAG " -lzstd")
        list(PREPEND PETAL_LIBRARIES petal::zstd)
        # One file of the library asks, so installing zstd later recompiles only that one.
        set(PETAL_ZSTD_DEFINITIONS PT_HAVE_ZSTD)
        set_source_files_properties(src/base/compress.c PROPERTIES COMPILE_DEFINITIONS PT_HAVE_ZSTD)
    elseif(PETAL_ZSTD MATCHES "^[Aa][Uu][Tt][Oo]$")
        message(STATUS "Building Petal without zstd, which is not installed")
    else()
        message(FATAL_ERROR "PETAL_ZSTD is on, but zstd is not installed. On Debian or Ubuntu: apt install libzstd-dev")
    endif()
endif()
