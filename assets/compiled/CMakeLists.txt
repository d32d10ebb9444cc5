find_package(OpenSSL REQUIRED COMPONENTS Crypto)

orrery_library(orrery_compiled_model COLD PUBLIC orrery_model_compile PRIVATE OpenSSL::Crypto)
