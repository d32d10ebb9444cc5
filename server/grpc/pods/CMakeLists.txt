orrery_library(orrery_grpc_pods COLD PUBLIC orrery_access PRIVATE gRPC::grpc++)
