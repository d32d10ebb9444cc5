// Linking this makes jemalloc a program's allocator. A tick's updates are thousands of small blocks
// that one thread makes and another frees, which glibc's allocator does slowly.

#include <jemalloc/jemalloc.h>

// A background thread returns freed memory to the system within two seconds, even when the server
// is idle. Blocks of 32 MiB and more go back at once. Smaller ones, such as a stream's frames, are
// kept that long for reuse. The environment's MALLOC_CONF overrides these.
const char* malloc_conf = "background_thread:true,dirty_decay_ms:2000,oversize_threshold:33554432";
