orrery_test(rpc_test PRIVATE orrery_rpc)
