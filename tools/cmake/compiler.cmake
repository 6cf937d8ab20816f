# The flags, and the system's own libraries, for each compiler and system. It sets:
#   PETAL_SYSTEM_LIBRARIES  what everything links
#   PETAL_SYSTEM_FLAGS      the same, for pkg-config
#   PETAL_OTHER_SYSTEM      the prefix of the source files that are not for this system
#   PETAL_UNWIND            the flag that lets a C++ exception pass through C
if(MSVC) # Also clang-cl.
    add_compile_options(/W3 /utf-8 $<$<BOOL:${PETAL_WERROR}>:/WX>
        $<$<COMPILE_LANG_AND_ID:C,MSVC>:/experimental:c11atomics>)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
elseif(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wvla -Wformat=2 $<$<BOOL:${PETAL_WERROR}>:-Werror>
        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
    set(PETAL_UNWIND -fexceptions)
endif()

if(WIN32)
    add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOMINMAX NOGDI)
    set(PETAL_SYSTEM_LIBRARIES bcrypt ntdll)
    set(PETAL_SYSTEM_FLAGS "-lbcrypt -lntdll")
    set(PETAL_OTHER_SYSTEM posix)
    if(MINGW)
        add_compile_definitions(__USE_MINGW_ANSI_STDIO=1)
        add_compile_options(-Wno-float-conversion) # Its own isnan and isfinite set that off.
        add_link_options(-static-libgcc)
    endif()
    # vcpkg's toolchain file says where its libraries are. An active conda environment says so only by this.
    if(DEFINED ENV{CONDA_PREFIX} AND NOT CMAKE_CROSSCOMPILING)
        file(TO_CMAKE_PATH "$ENV{CONDA_PREFIX}/Library" conda_libraries)
        list(APPEND CMAKE_PREFIX_PATH "${conda_libraries}")
    endif()
else()
    add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64 _TIME_BITS=64)
    set(PETAL_SYSTEM_LIBRARIES Threads::Threads m)
    set(PETAL_SYSTEM_FLAGS "-lm -pthread")
    set(PETAL_OTHER_SYSTEM windows)
endif()
