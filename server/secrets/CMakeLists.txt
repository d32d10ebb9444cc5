find_package(OpenSSL REQUIRED COMPONENTS Crypto)

orrery_library(orrery_secrets COLD PRIVATE orrery_base OpenSSL::Crypto)
