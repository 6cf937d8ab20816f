# Writes NOTICES, with the copyright notice and licence of each library whose code ends up inside Petal's files.
# Each is copied from the top of the very header that was compiled against.
set(notices ${PROJECT_BINARY_DIR}/NOTICES)
file(WRITE ${notices} "Petal's libraries and commands contain code from the following.\n")

function(petal_add_notice name header)
    file(READ ${header} text LIMIT 8192)
    if(text MATCHES "^//") # The notice is a series of line comments.
        string(FIND "${text}" "\n\n" end)
    else()
        string(FIND "${text}" "*/" end)
    endif()
    string(SUBSTRING "${text}" 0 ${end} text)
    if(NOT text MATCHES "Copyright")
        message(WARNING "${header} does not start with a copyright notice, so NOTICES lacks that of ${name}")
    endif()
    string(REGEX REPLACE "(^/\\*|\n *\\*|^//|\n//) ?" "\n" text "${text}")
    file(APPEND ${notices} "\n==== ${name} ====${text}\n")
endfunction()

petal_add_notice(xxHash ${XXHASH_INCLUDE_DIR}/xxhash.h)
# These are normally shared libraries, which come with notices of their own.
if(LZ4_LIBRARY MATCHES "\\.a$")
    petal_add_notice(LZ4 ${LZ4_INCLUDE_DIR}/lz4.h)
endif()
if(PETAL_HAVE_ZSTD AND ZSTD_LIBRARY MATCHES "\\.a$")
    petal_add_notice(zstd ${ZSTD_INCLUDE_DIR}/zstd.h)
endif()
if(PETAL_HAVE_NATS AND NATS_LIBRARY MATCHES "\\.a$")
    petal_add_notice("The NATS client, in petal-replica" ${NATS_INCLUDE_DIR}/nats/nats.h)
endif()

# MinGW links its start-up code and its printf into every program and DLL.
if(MINGW)
    find_file(PETAL_MINGW_NOTICE NAMES COPYING.MinGW-w64-runtime.txt copyright
        PATHS /usr/share/doc/mingw-w64-common $ENV{MINGW_PREFIX}/share/licenses/crt NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(PETAL_MINGW_NOTICE)
        file(READ ${PETAL_MINGW_NOTICE} text)
        file(APPEND ${notices} "\n==== The runtime of MinGW-w64 ====\n\n${text}")
    else()
        message(WARNING "NOTICES lacks that of MinGW-w64's runtime: name its file in PETAL_MINGW_NOTICE")
    endif()
endif()
