orrery_library(orrery_math PUBLIC orrery_base glm::glm)
