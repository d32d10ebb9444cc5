find_package(OpenSSL REQUIRED)
find_package(cpp-jwt CONFIG REQUIRED)

orrery_library(orrery_access COLD ALONE signed_token.cc
  PUBLIC orrery_base absl::flat_hash_map absl::time
  PRIVATE orrery_bundle orrery_commands orrery_rpc orrery_secrets cpp-jwt::cpp-jwt
          OpenSSL::SSL)
