#include "server/access/request_limits.h"

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdint>

#include "orrery/v1/world.pb.h"
#include "proto/rpc/methods.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"
#include "sim/world/commands/interpreter.h"

namespace orrery::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// What parsing allocates, in bytes. A number costs memory only in a list or as an unknown field.
constexpr size_t kNumberCost = 16;
constexpr size_t kStringCost = 48;  // Besides its text.
constexpr size_t kMessageCost = 8;  // Besides its object: a pointer to it.
constexpr size_t kMapEntryCost = 64;
// An empty message takes two bytes on the wire, and none of the API's costs 512 in memory.
constexpr size_t kMostCostPerByte = 256;

// A request may take this many times --max-request-bytes once parsed, or this many times the
// flag's default if that is more. The densest useful batch, paths of points at the origin, takes 28
// times its size. No other request holds more than one entity.
constexpr size_t kBatchExpansion = 32;
constexpr size_t kOtherExpansion = 4;

size_t MemoryBudget(const RequestLimits& limits, const Descriptor& type) {
  return std::max(limits.max_request_bytes, RequestLimits().max_request_bytes) *
         (&type == v1::ApplyRequest::descriptor() ? kBatchExpansion : kOtherExpansion);
}

using CostByType = absl::flat_hash_map<const Descriptor*, size_t>;

void AddCosts(const Descriptor& type, CostByType& costs) {
  if (costs.contains(&type)) return;
  costs[&type] = type.map_key() != nullptr ? kMapEntryCost
                                           : kMessageCost + rpc::NewMessage(type)->SpaceUsedLong();
  for (int i = 0; i < type.field_count(); ++i) {
    if (const Descriptor* const inner = type.field(i)->message_type()) AddCosts(*inner, costs);
  }
}

size_t CostOfEmpty(const Descriptor& type) {
  static const CostByType* const costs = [] {
    auto* const all = new CostByType;
    for (const rpc::Method* method : rpc::AllMethods()) AddCosts(*method->input_type(), *all);
    return all;
  }();
  return costs->at(&type);
}

// Adds up what parsing a message would allocate.
class MemoryEstimate {
 public:
  MemoryEstimate(google::protobuf::io::ZeroCopyInputStream& bytes, size_t budget, size_t max_batch)
      : input_(&bytes), budget_(budget), max_batch_(max_batch) {}

  size_t commands() const { return commands_; }
  bool over_budget() const { return cost_ > budget_; }

  // Reads to the end of a message. False if it is malformed, or nested too deeply for protobuf.
  bool AddFields(const Descriptor& type) {
    while (const uint32_t tag = input_.ReadTag()) {
      if (!AddField(type, tag)) return false;
    }
    return input_.ConsumedEntireMessage();
  }

 private:
  bool AddField(const Descriptor& type, uint32_t tag) {
    switch (WireFormatLite::GetTagWireType(tag)) {
      case WireFormatLite::WIRETYPE_LENGTH_DELIMITED:
        return AddDelimited(type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag)));
      case WireFormatLite::WIRETYPE_START_GROUP: {
        // The API has no groups, so this one and all in it would be kept as unknown fields.
        const int start = input_.CurrentPosition();
        const bool skipped = WireFormatLite::SkipField(&input_, tag);
        cost_ += kStringCost * (input_.CurrentPosition() - start);
        return skipped;
      }
      default:
        cost_ += kNumberCost;
        return WireFormatLite::SkipField(&input_, tag);
    }
  }

  // `field` is null if it is unknown.
  bool AddDelimited(const FieldDescriptor* field) {
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length)) return false;
    const Descriptor* const type = field != nullptr ? field->message_type() : nullptr;
    if (type == nullptr) {
      // A packed list can hold an eight-byte number in one byte.
      const size_t expansion = field != nullptr && field->is_packable() ? sizeof(uint64_t) : 1;
      cost_ += kStringCost + expansion * length;
      return input_.Skip(length);
    }
    if (type == command_type_) ++commands_;
    // Once a limit is passed, only the count of commands still matters, for the error.
    if (over_budget() || commands_ > max_batch_) return input_.Skip(length);
    cost_ += CostOfEmpty(*type);
    const auto [outer_limit, depth_left] = input_.IncrementRecursionDepthAndPushLimit(length);
    return depth_left >= 0 && AddFields(*type) &&
           input_.DecrementRecursionDepthAndPopLimit(outer_limit);
  }

  CodedInputStream input_;
  const size_t budget_;
  const size_t max_batch_;
  const Descriptor* const command_type_ = v1::Command::descriptor();
  size_t cost_ = 0;
  size_t commands_ = 0;
};

}  // namespace

bool RequestLimits::IsHarmless(const Descriptor& type, size_t bytes) const {
  return bytes <= MemoryBudget(*this, type) / kMostCostPerByte;
}

absl::Status RequestLimits::Check(const Descriptor& type,
                                  google::protobuf::io::ZeroCopyInputStream& bytes) const {
  const size_t budget = MemoryBudget(*this, type);
  MemoryEstimate estimate(bytes, budget, max_batch);
  if (!estimate.AddFields(type)) return BadProtobuf(type);
  ORRERY_RETURN_IF_ERROR(CheckCommandCount(estimate.commands()));
  if (!estimate.over_budget()) return absl::OkStatus();
  return ResourceExhausted("REQUEST_TOO_LARGE",
                           "the request has so many parts that it would take over %s of memory; "
                           "send less at once, or raise --max-request-bytes",
                           SizeText(budget));
}

absl::Status RequestLimits::CheckCommandCount(size_t commands) const {
  return CheckBatchSize(commands, {.max_batch = max_batch});
}

absl::Status BadProtobuf(const Descriptor& type) {
  return InvalidArgument("BAD_PROTOBUF", "the body is not a serialised %s", type.full_name());
}

}  // namespace orrery::server
