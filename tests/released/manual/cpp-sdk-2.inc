const client::Client server("orrery.example:50051", {.token = token, .timeout_seconds = 10, .tls = true});
ORRERY_RETURN_IF_ERROR(server.AddModel("fox", "Fox.glb").status());
ORRERY_RETURN_IF_ERROR(server.LoadScene("wood.yaml").status());
ORRERY_ASSIGN_OR_RETURN(const v1::Pose pose, server.Call<v1::Pose>("GetPose", request));
