#include "proto/rpc/methods.h"

#include <google/protobuf/descriptor.h>

#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/method_rules.h"
#include "tests/support/matchers.h"

namespace orrery::rpc {
namespace {

using google::protobuf::FieldDescriptor;
using Rules = v1::MethodRules;

bool IsOneString(const FieldDescriptor* field) {
  return field != nullptr && field->type() == FieldDescriptor::TYPE_STRING && !field->is_repeated();
}

TEST(MethodRulesTest, EveryMethodDeclaresAllOfThem) {
  for (const Method* method : AllMethods()) {
    SCOPED_TRACE(method->name() + " needs `option (method_rules)`; see orrery/v1/method.proto");
    const Rules& rules = RulesOf(*method);
    EXPECT_NE(rules.scope(), Rules::SCOPE_UNSPECIFIED);
    EXPECT_NE(rules.viewer(), Rules::ALLOW_UNSPECIFIED);
    EXPECT_NE(rules.player(), Rules::ALLOW_UNSPECIFIED);
    EXPECT_NE(rules.routing(), Rules::ROUTING_UNSPECIFIED);
    EXPECT_NE(rules.retry(), Rules::RETRY_UNSPECIFIED);
  }
}

TEST(MethodRulesTest, EveryRequestHasTheFieldsThatItsRulesRead) {
  for (const Method* method : AllMethods()) {
    SCOPED_TRACE(method->name());
    const Rules& rules = RulesOf(*method);
    // The guard runs before the first request of a stream has arrived.
    const bool has_request = !method->client_streaming();
    if (rules.scope() == Rules::SCOPE_WORLD || rules.routing() == Rules::ROUTING_OWNER) {
      EXPECT_TRUE(has_request && IsOneString(WorldFieldOf(*method)));
    }
    for (const Rules::Allow allow : {rules.viewer(), rules.player()}) {
      if (allow == Rules::ALLOW_NEVER || allow == Rules::ALLOW_ALWAYS) continue;
      EXPECT_TRUE(has_request && IsOneString(method->input_type()->FindFieldByName("session")));
      if (allow == Rules::ALLOW_WITHOUT_AVATAR || allow == Rules::ALLOW_WITH_PLAIN_AVATAR) {
        EXPECT_EQ(method->input_type(), v1::SubscribeRequest::descriptor());
      }
    }
  }
}

TEST(MethodRulesTest, TheWorldIsReadFromTheDeclaredField) {
  v1::GetWorldRequest get;
  get.set_name("a");
  EXPECT_EQ(WorldOf(MethodNamed("GetWorld"), get), "a");
  v1::StepRequest step;
  step.set_world("b");
  EXPECT_EQ(WorldOf(MethodNamed("Step"), step), "b");
  EXPECT_EQ(WorldOf(MethodNamed("ListWorlds"), v1::ListWorldsRequest()), "");
}

}  // namespace
}  // namespace orrery::rpc
