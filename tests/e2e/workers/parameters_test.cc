// Every parameter of a picture, found by reflection, must change the picture, and must change it
// alike on a render worker. A new field of a request is tested here without being listed.

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <functional>
#include <set>

#include "tests/e2e/workers/sample_server.h"

namespace orrery {
namespace {

using google::protobuf::FieldDescriptor;

// These choose the subject or concern the answer, and say nothing about how to draw.
const std::set<std::string> kNotDrawingParameters = {
    "model",    "world", "session",       "at",        "pace",
    "revision", "hash",  "if_none_match", "max_bytes", "reuse"};

// JSON values of the field's type. At least one of them has to be accepted and to have an effect.
std::vector<std::string> SampleValues(const FieldDescriptor& field) {
  std::vector<std::string> values;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return {"true", "false"};
    case FieldDescriptor::CPPTYPE_STRING:
      return {R"("1e90ff")", R"("wave")", R"("a")", R"("skin")", R"("spare")"};
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return {"0.3", "5", "50"};
    case FieldDescriptor::CPPTYPE_ENUM:
      for (int i = 1; i < field.enum_type()->value_count(); ++i) {
        values.push_back(absl::StrCat(field.enum_type()->value(i)->number()));
      }
      return values;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (field.message_type()->name() == "Color")
        return {R"({"r": 1, "g": 0.1, "b": 0.1, "a": 1})"};
      return {R"({"x": 4, "y": 2, "z": -1})"};
    default:
      return {"3", "20", "20000"};
  }
}

struct Parameter {
  std::string name;
  std::vector<std::string> settings;  // Each is a member of a JSON object.
};

// A vector or a colour is one parameter, and each field of any other message is one.
std::vector<Parameter> ParametersOf(const google::protobuf::Descriptor& type) {
  std::vector<Parameter> parameters;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (kNotDrawingParameters.contains(field.name())) continue;
    const std::string key = absl::StrCat("\"", field.name(), "\": ");
    const google::protobuf::Descriptor* const nested = field.message_type();
    if (nested == nullptr || nested->name() == "Vec3" || nested->name() == "Color") {
      Parameter& parameter = parameters.emplace_back(Parameter{field.name()});
      for (const std::string& value : SampleValues(field))
        parameter.settings.push_back(key + value);
      continue;
    }
    for (Parameter& inner : ParametersOf(*nested)) {
      inner.name = absl::StrCat(field.name(), ".", inner.name);
      for (std::string& setting : inner.settings) setting = absl::StrCat(key, "{", setting, "}");
      parameters.push_back(std::move(inner));
    }
  }
  return parameters;
}

class PictureParameterTest : public testing::Test {
 protected:
  // The world "lit" shows nothing but a panorama.
  void SetUp() override {
    for (const SampleServer* server : {&local_, &remote_}) {
      ASSERT_OK(server->Do("CreateWorld", R"({"name": "lit", "paused": true})"));
      ASSERT_OK(server->Do("Apply", R"({"world": "lit", "commands": [
          {"setLighting": {"lighting": {"environment": "a", "backdrop": "environment"}}}]})"));
    }
  }

  // A parameter may only show together with others, so it is tried on each of `bases` that lacks
  // it.
  void ExpectEveryParameterArrives(const char* method, const google::protobuf::Descriptor& type,
                                   const std::vector<std::string>& bases) {
    std::vector<v1::Picture> unchanged;
    unchanged.reserve(bases.size());
    for (const std::string& base : bases) unchanged.push_back(Draw(local_, method, base).value());

    for (const Parameter& parameter : ParametersOf(type)) {
      const auto has_effect = [&](size_t base, const std::string& setting) {
        const std::string fields = absl::StrCat(bases[base], ", ", setting);
        const absl::StatusOr<v1::Picture> wanted = Draw(local_, method, fields);
        if (!wanted.ok() || wanted->data() == unchanged[base].data()) return false;
        const absl::StatusOr<v1::Picture> got = Draw(remote_, method, fields);
        EXPECT_TRUE(got.ok() && got->data() == wanted->data())
            << "a worker draws another picture for " << fields << ": " << got.status();
        EXPECT_TRUE(wanted->etag().empty() || wanted->etag() != unchanged[base].etag()) << fields;
        return true;
      };
      bool found = false;
      for (size_t base = 0; base < bases.size() && !found; ++base) {
        if (absl::StrContains(bases[base], "\"" + parameter.name + "\"")) continue;
        found = std::ranges::any_of(parameter.settings, std::bind_front(has_effect, base));
      }
      EXPECT_TRUE(found) << parameter.name << " changes no picture of " << method;
    }
  }

 private:
  static absl::StatusOr<v1::Picture> Draw(const TestServer& server, const char* method,
                                          const std::string& fields) {
    return server.Call<v1::Picture>(method, "{" + fields + "}");
  }

  const TestWorker worker_;
  const SampleServer remote_{{&worker_}};
  const SampleServer local_{{}};
};

TEST_F(PictureParameterTest, OfThumbnails) {
  ExpectEveryParameterArrives(
      "Thumbnail", *v1::ThumbnailRequest::descriptor(),
      {R"("model": "arm", "width": 48)", R"("model": "arm", "width": 48, "timestamp": true)",
       R"("model": "walker", "height": 48, "frames": 4, "format": "jpeg",
                                  "background": "sky")",
       R"("model": "arm", "width": 48, "frames": 3, "fps": 60, "format": "mp4")"});
}

TEST_F(PictureParameterTest, OfSnapshots) {
  ExpectEveryParameterArrives(
      "Snapshot", *v1::SnapshotRequest::descriptor(),
      {R"("world": "w", "width": 48)", R"("world": "lit", "width": 48)",
       R"("world": "w", "height": 48, "frames": 4, "format": "jpeg")",
       R"("world": "w", "width": 48, "fps": 1, "format": "mp4")",
       R"("world": "w", "width": 48, "frames": 3, "fps": 60, "format": "mp4")"});
}

TEST(CaptureOnAWorker, GivesTheSameResponse) {
  const TestWorker worker;
  const auto capture = [](const SampleServer& server) {
    return server.Call<v1::CaptureResponse>("Capture", R"({
        "world": "w", "outputs": ["color", "depth", "ids", "normals"], "tags": {"none": ["x"]},
        "cameras": [{"width": 96, "labels": true, "caption": "שלום"},
                    {"width": 64, "follow": "a", "distance": 2}]})");
  };
  ASSERT_OK_AND_ASSIGN(const auto local, capture(SampleServer({})));
  ASSERT_OK_AND_ASSIGN(const auto remote, capture(SampleServer({&worker})));
  EXPECT_GE(local.views(0).entities_size(), 5);
  EXPECT_TRUE(remote.SerializeAsString() == local.SerializeAsString());
}

}  // namespace
}  // namespace orrery
