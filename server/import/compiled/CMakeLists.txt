find_package(OpenSSL REQUIRED COMPONENTS Crypto)

orrery_library(orrery_import_compiled COLD PUBLIC orrery_model PRIVATE OpenSSL::Crypto)
