# The SDK does without navigation, and so without Recast.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

orrery_library(orrery_nav PUBLIC orrery_nav_walkers orrery_world)
orrery_subdirectories()
