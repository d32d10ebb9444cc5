orrery_library(orrery_humanoid COLD PUBLIC orrery_model)
