#include "proto/rpc/methods.h"

#include <absl/strings/str_join.h>

#include <string>
#include <vector>

#include "orrery/v1/access.pb.h"
#include "orrery/v1/environment.pb.h"
#include "orrery/v1/model.pb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::rpc {

std::span<const Method* const> AllMethods() {
  static const auto* const methods = [] {
    auto* all = new std::vector<const Method*>;
    // Naming a message of each file also keeps the linker from dropping its descriptors.
    for (const auto* type :
         {v1::ModelInfo::descriptor(), v1::World::descriptor(), v1::SubscribeRequest::descriptor(),
          v1::ThumbnailRequest::descriptor(), v1::MintTokenRequest::descriptor(),
          v1::EnvironmentInfo::descriptor()}) {
      const auto& service = *type->file()->service(0);
      for (int i = 0; i < service.method_count(); ++i) all->push_back(service.method(i));
    }
    return all;
  }();
  return *methods;
}

absl::StatusOr<const Method*> FindMethod(std::string_view name) {
  const size_t slash = name.rfind('/');
  const bool bare = slash == std::string_view::npos;
  const std::string_view service = bare ? "" : name.substr(0, slash);
  const auto in_service = [&](const Method& method) {
    return service == method.service()->full_name() || service == method.service()->name();
  };
  for (const Method* method : AllMethods()) {
    if (method->name() == name.substr(slash + 1) && (bare || in_service(*method))) return method;
  }

  std::vector<std::string> of_service;
  std::vector<std::string> of_all;
  for (const Method* method : AllMethods()) {
    if (in_service(*method)) of_service.push_back(method->name());
    of_all.push_back(bare ? method->name() : method->service()->name() + "/" + method->name());
  }
  return MakeError(absl::StatusCode::kUnimplemented, "UNKNOWN_METHOD",
                   absl::StrFormat("there is no method %s; there are %s", Quoted(name),
                                   absl::StrJoin(of_service.empty() ? of_all : of_service, ", ")));
}

const Method& MethodNamed(std::string_view name) {
  const absl::StatusOr<const Method*> method = FindMethod(name);
  ORRERY_CHECK(method.ok());
  return **method;
}

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor& type) {
  return std::unique_ptr<google::protobuf::Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

}  // namespace orrery::rpc
