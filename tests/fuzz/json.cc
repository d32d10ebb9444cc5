// Requests in JSON. What is accepted must print, and read back as the same.

#include "proto/fields/json.h"

#include <google/protobuf/util/message_differencer.h>

#include "orrery/v1/world.pb.h"
#include "sim/base/text.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  v1::ApplyRequest request;
  if (const absl::Status status = fields::FromJson(input, request); !status.ok()) {
    ORRERY_CHECK(ValidUtf8(ToStd(status.message())) == status.message());
    return;
  }
  v1::ApplyRequest again;
  ORRERY_CHECK(fields::FromJson(fields::ToJson(request), again).ok());
  ORRERY_CHECK(google::protobuf::util::MessageDifferencer::Equivalent(request, again));
}

}  // namespace orrery
