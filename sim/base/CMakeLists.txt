orrery_library(orrery_base
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::function_ref
         absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::any_invocable
         absl::cleanup Threads::Threads)
