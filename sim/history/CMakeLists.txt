orrery_library(orrery_history PUBLIC orrery_world)
# Recording works on three or four doubles at a time. Only -O3 unrolls those loops, and pairing the
# doubles into vectors makes loads straddle recent stores, which stalls them.
target_compile_options(orrery_history PRIVATE -O3 -fno-tree-slp-vectorize)
