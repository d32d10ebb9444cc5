#include "proto/fields/sorted_json.h"

#include <absl/strings/str_format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>

#include "proto/fields/json.h"

namespace orrery::fields {
namespace {

constexpr char kTypeUrlPrefix[] = "type.googleapis.com";

std::string SerializeWithSortedMaps(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream output(&stream);
    output.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&output);
  }
  return bytes;
}

}  // namespace

// MessageToJsonString takes the same two steps, but serialises maps in the order of their hashes.
std::string SortedJson(const google::protobuf::Message& message, ZeroValues zeros) {
  namespace util = google::protobuf::util;
  static util::TypeResolver* const resolver = util::NewTypeResolverForDescriptorPool(
      kTypeUrlPrefix, google::protobuf::DescriptorPool::generated_pool());
  util::JsonPrintOptions options;
  options.always_print_primitive_fields = zeros == ZeroValues::kPrint;
  std::string json;
  const auto status = util::BinaryToJsonString(
      resolver, absl::StrFormat("%s/%s", kTypeUrlPrefix, message.GetDescriptor()->full_name()),
      SerializeWithSortedMaps(message), &json, options);
  return status.ok() ? json : absl::StrFormat(R"({"error":%s})", JsonString(status.ToString()));
}

}  // namespace orrery::fields
