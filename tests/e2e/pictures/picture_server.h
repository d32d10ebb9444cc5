// The real server with something to draw, and ways to read what it sends.

#pragma once

#include "orrery/v1/render.pb.h"
#include "sim/model/compile/asset.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {

// It has the model "arm", and a paused world "w" of 10 ticks a second.
class PictureServer : public TestServer {
 public:
  explicit PictureServer(std::vector<std::string> flags = {}, const Environment& environment = {});

  absl::StatusOr<v1::ModelInfo> Add(const std::string& name, Asset asset) const;
  // `commands` is a JSON list without its brackets.
  void Apply(std::string_view commands) const;

  // `file` is such as "thumbnail.png?width=64". Anything but a 200 fails the test.
  HttpResponse OfArm(std::string_view file) const;
  HttpResponse OfWorld(std::string_view file) const;
};

// An error with that status and reason, which no cache may keep.
void ExpectRefusal(const HttpResponse& response, int status, const std::string& reason);

// Asks again for as long as the answer is 429, or until patience runs out.
HttpResponse OnceThereIsRoom(const TestServer& server, const HttpRequest& request);

// Each frame of a WebP, still or animated.
std::vector<DecodedPicture> DecodeWebp(std::string_view file);

template <typename Element>
std::vector<Element> DecodeNpy(std::string_view file) {
  const std::string_view data = file.substr(file.find('\n') + 1);
  std::vector<Element> array(data.size() / sizeof(Element));
  data.copy(reinterpret_cast<char*>(array.data()), array.size() * sizeof(Element));
  return array;
}

}  // namespace orrery
