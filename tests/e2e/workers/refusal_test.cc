// Whom a worker listens to, and what it refuses to draw.

#include <grpcpp/create_channel.h>

#include <cmath>

#include "assets/compiled/compiled.h"
#include "orrery/draw/draw.grpc.pb.h"
#include "server/channel/pod_channel.h"
#include "server/workers/draw_messages.h"
#include "server/workers/worker_scheduler.h"
#include "tests/e2e/workers/sample_server.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

using server::Tls;

constexpr char kOtherKey[] = "another key, and as long as it has to be";

bool Answers(const std::shared_ptr<grpc::Channel>& channel) {
  grpc::ClientContext context;
  draw::WorkerInfo info;
  return draw::DrawService::NewStub(channel)->Describe(&context, {}, &info).ok();
}

TEST(WorkerRefusalTest, OnlyAHolderOfTheKeyIsAnswered) {
  const TestWorker worker;
  const Tls right = Tls::FromKey(kRenderKey).value();
  const Tls wrong = Tls::FromKey(kOtherKey).value();
  // It trusts the worker, so any refusal is the worker's.
  const auto presenting = [&](const Tls& tls) {
    grpc::ChannelArguments arguments;
    arguments.SetSslTargetNameOverride(Tls::kPodName);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(
        worker.grpc_address(),
        grpc::SslCredentials({right.certificate_pem, tls.key_pem, tls.certificate_pem}), arguments);
  };
  EXPECT_TRUE(Answers(presenting(right)));
  EXPECT_FALSE(Answers(presenting(wrong)));
  EXPECT_FALSE(Answers(presenting({})));
  EXPECT_FALSE(Answers(worker.channel()));  // In the clear.

  const TestServer stranger({"--render-workers", worker.grpc_address(), "--render-key", kOtherKey});
  EXPECT_THAT(stranger.Do("Thumbnail", R"({"model": "box"})"),
              FailsWith("NO_RENDER_WORKER", "--render-key"));
  EXPECT_EQ(FramesDrawn(worker), 0);
  for (const char* path : {"/", "/v1/models/box/thumbnail.png"}) {
    EXPECT_EQ(worker.Get(path).status, 404) << path;
  }

  const TemporaryFolder folder;
  const TestServer holder({"--render-workers", worker.grpc_address(), "--render-key-file",
                           folder.Write("key", std::string(kRenderKey) + "\n")});
  EXPECT_OK(holder.Do("Thumbnail", R"({"model": "box", "width": 16})"));
}

TEST(WorkerRefusalTest, BadSettingsAreNamed) {
  for (const auto& [flags, named] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--role", "render"}, "--render-key"},
           {{"--render-workers", "localhost:1"}, "--render-key"},
           {{"--role", "render", "--render-key", "short"}, "--render-key: the key has 5 bytes"},
           {{"--render-workers", "localhost", "--render-key", kRenderKey}, "not HOST:PORT"},
       }) {
    Process program("orrery-server", flags);
    EXPECT_EQ(program.Wait(), 1);
    EXPECT_THAT(program.errors(), testing::HasSubstr(named));
  }
}

// A sound picture of the arm, for a test to spoil.
struct Drawing {
  Drawing() {
    const ModelRef arm = std::make_shared<const NamedModel>(
        NamedModel{.hash = assets::ContentHash(model), .model = ArmModel()});
    server::ToProto({.width = 8, .height = 8}, &file);
    server::ToProto(
        {.list = {.instances = {{.model = arm->model}}}, .models = {arm}, .animations = {{}}},
        &content);
  }

  absl::Status SendTo(draw::DrawService::Stub& worker) const {
    grpc::ClientContext context;
    const auto call = worker.Draw(&context);
    draw::DrawRequest request;
    *request.mutable_file_spec() = file;
    call->Write(request);
    *request.mutable_content() = content;
    call->Write(request);
    request.mutable_model_chunk()->set_data(model);
    request.mutable_model_chunk()->set_last(true);
    for (draw::DrawResponse response; call->Read(&response);) {
      if (response.has_missing_model()) call->Write(request);
    }
    return server::OutcomeOf(call->Finish(), context);
  }

  std::string model = assets::SaveCompiledModel(*ArmModel());
  draw::FileSpec file;
  draw::FrameContent content;
};

TEST(WorkerRefusalTest, WhatCannotBeDrawnIsRefusedAndTheWorkerGoesOn) {
  const TestWorker worker;
  const auto stub = draw::DrawService::NewStub(
      server::OpenPodChannel(worker.grpc_address(), Tls::FromKey(kRenderKey).value()));
  const std::vector<std::pair<std::string, void (*)(Drawing&)>> faults = {
      {"WRONG_MODEL_HASH", [](Drawing& d) { d.model.back() ^= 1; }},
      {"BAD_COMPILED_MODEL",
       [](Drawing& d) { d.content.set_model_hashes(0, assets::ContentHash(d.model = "junk")); }},
      {"INVALID_NUMBER", [](Drawing& d) { d.file.set_width(-1); }},
      {"INVALID_NUMBER", [](Drawing& d) { d.file.set_columns(0); }},
      {"PICTURE_TOO_LARGE", [](Drawing& d) { d.file.set_frames(INT32_MAX); }},
      {"BAD_DRAWING", [](Drawing& d) { d.file.set_format(9); }},
      {"BAD_DRAWING", [](Drawing& d) { d.file.set_frame_seconds(1); }},  // Of a PNG.
      {"BAD_DRAWING", [](Drawing& d) { d.content.mutable_camera()->set_near(0); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.mutable_environment()->set_exposure(NAN); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.mutable_quality()->set_shading(3); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.set_models(0, 1); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.mutable_transforms()->RemoveLast(); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.mutable_animations(0)->set_instance(1); }},
      {"BAD_DRAWING", [](Drawing& d) { d.content.add_animations(); }},
      {"CLIP_NOT_FOUND",
       [](Drawing& d) {
         d.content.mutable_animations(0)
             ->mutable_controller()
             ->add_layers()
             ->add_fading()
             ->set_clip("x");
       }},
      {"OK", [](Drawing& d) { d.content.set_transforms(0, NAN); }},
      {"OK", [](Drawing&) {}},
  };
  for (size_t i = 0; i < faults.size(); ++i) {
    Drawing drawing;
    faults[i].second(drawing);
    const absl::Status outcome = drawing.SendTo(*stub);
    EXPECT_EQ(ReasonOf(outcome), faults[i].first) << "fault " << i << ": " << outcome;
  }
}

}  // namespace
}  // namespace orrery
