// What a client says on a WebSocket: "CALL VERB PAYLOAD". docs/websocket.md has the protocol.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace orrery::server::http {

struct SocketFrame {
  enum class Verb : uint8_t { kOpen, kData, kEnd, kCredit, kCancel };

  uint32_t call = 0;  // From 1.
  Verb verb = Verb::kOpen;
  std::string_view payload;  // Within the parsed bytes.
  uint32_t credit = 0;       // Of kCredit.
};

absl::StatusOr<SocketFrame> ParseSocketFrame(std::string_view bytes);

// The payload of kOpen.
struct CallOpening {
  std::string method;
  std::string token;
  uint32_t timeout_ms = 0;  // 0 is none.
  uint32_t window = 0;      // How many answers may be sent before a credit. 0 is any number.
};

absl::StatusOr<CallOpening> ParseCallOpening(std::string_view json);

}  // namespace orrery::server::http
