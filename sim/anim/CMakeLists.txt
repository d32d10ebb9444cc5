find_package(hwy CONFIG REQUIRED GLOBAL)

orrery_library(orrery_anim ALONE kernels.cc PUBLIC orrery_model PRIVATE orrery_model_bounds hwy::hwy)
# Posing loops over a few rows or frames at a time, which only -O3 unrolls into registers.
target_compile_options(orrery_anim PRIVATE -O3)
