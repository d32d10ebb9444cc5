orrery_library(orrery_import_pipeline COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_3mf orrery_import_assimp orrery_import_bvh
    orrery_import_convert orrery_import_fbx orrery_import_gltf orrery_import_ply orrery_import_stl
    orrery_lod orrery_retarget)
