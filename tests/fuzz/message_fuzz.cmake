# The decoder of a replicated log's messages needs neither NATS nor the rest of its library.
target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/replica/message.c ${PROJECT_SOURCE_DIR}/src/replica/fail.c)
target_include_directories(${target} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
