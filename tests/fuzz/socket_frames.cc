// What a client sends on a WebSocket. An error goes back as text, so it must be valid UTF-8.

#include "server/http/socket_frames.h"

#include "sim/base/text.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const absl::StatusOr<server::http::SocketFrame> frame = server::http::ParseSocketFrame(input);
  absl::Status status = frame.status();
  if (frame.ok()) {
    ORRERY_CHECK(frame->call > 0 && input.ends_with(frame->payload));
    status = server::http::ParseCallOpening(frame->payload).status();
  }
  ORRERY_CHECK(ValidUtf8(ToStd(status.message())) == ToStd(status.message()));
}

}  // namespace orrery
