find_package(hwy CONFIG REQUIRED GLOBAL)

orrery_library(orrery_anim ALONE kernels.cc PUBLIC orrery_model PRIVATE hwy::hwy)
# The kernels loop over the three or four rows of a value, which only -O3 unrolls into registers.
set_source_files_properties(kernels.cc PROPERTIES COMPILE_OPTIONS -O3)
