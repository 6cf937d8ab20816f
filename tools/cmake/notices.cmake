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
