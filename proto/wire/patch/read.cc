#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <cmath>
#include <optional>

#include "proto/wire/compact/golomb.h"
#include "proto/wire/patch/codes.h"
#include "proto/wire/patch/patches.h"
#include "sim/base/error.h"

namespace orrery::wire {
namespace {

constexpr int kMaxPatchDepth = 32;

// After the first error every read gives 0, which ends every loop.
class PatchReader {
 public:
  PatchReader(std::string_view bytes, const PatchClock& clock) : bits_(bytes), clock_(clock) {}

  absl::Status ReadAll(absl::FunctionRef<v1::Entity*(uint64_t index)> find) {
    // Every patch has a 1 in it, so the padding cannot be taken for one.
    while (status_.ok() && (bits_.remaining() >= 8 || bits_.Peek() != 0)) {
      const uint64_t index = TakeCount(kIndexOrder);
      entity_ = status_.ok() ? find(index) : nullptr;
      if (entity_ == nullptr) Fail("names an entity that is not in view");
      TakeEdits(entity_, 0);
    }
    return status_;
  }

 private:
  using Field = google::protobuf::FieldDescriptor;
  using Message = google::protobuf::Message;

  // A newer server may edit fields that this client does not know. Those edits are read with a null
  // field or message, and change nothing.
  void TakeEdits(Message* message, int depth) {
    if (depth > kMaxPatchDepth) return Fail("is nested too deeply");
    uint64_t number = 0;
    do {
      number += TakeCount();
      if (number > Field::kMaxNumber) return Fail("has a field number that is too large");
      const auto operation = TakeChoice(PatchOperation::kMerge);
      if (!status_.ok()) return;
      if (number == kRestartField && depth == 0 && operation == PatchOperation::kDouble) {
        RestartLinearMotions(TakeDouble(), *entity_);
      } else {
        const Field* const field =
            message == nullptr
                ? nullptr
                : message->GetDescriptor()->FindFieldByNumber(static_cast<int>(number));
        TakeEdit(operation, field == nullptr ? nullptr : message, field, depth);
      }
      ++number;
    } while (Take(1) == 1);
  }

  void TakeEdit(PatchOperation operation, Message* message, const Field* field, int depth) {
    if (field != nullptr && !Suits(operation, *field)) return Fail("has an edit of the wrong type");
    const auto* const reflection = field == nullptr ? nullptr : message->GetReflection();
    switch (operation) {
      case PatchOperation::kDouble: {
        const double value = TakeDouble();
        if (field != nullptr) reflection->SetDouble(message, field, value);
        return;
      }
      case PatchOperation::kMessage:
        return TakeEdits(field == nullptr ? nullptr : reflection->MutableMessage(message, field),
                         depth + 1);
      case PatchOperation::kList:
        return TakeListEdit(message, field, depth);
      case PatchOperation::kReplace:
        if (field != nullptr) reflection->ClearField(message, field);
        [[fallthrough]];
      case PatchOperation::kMerge: {
        const std::string bytes = TakeBytes();
        if (field != nullptr && !message->MergeFromString(bytes)) Fail("has invalid protobuf");
        return;
      }
    }
  }

  static bool Suits(PatchOperation operation, const Field& field) {
    if (operation == PatchOperation::kReplace || operation == PatchOperation::kMerge) return true;
    const Field::Type type =
        operation == PatchOperation::kDouble ? Field::TYPE_DOUBLE : Field::TYPE_MESSAGE;
    return field.type() == type && !field.is_map() &&
           field.is_repeated() == (operation == PatchOperation::kList);
  }

  void TakeListEdit(Message* message, const Field* field, int depth) {
    const uint64_t count = TakeCount(kSmallOrder);
    if (count > bits_.remaining()) return Fail("is cut short");
    const auto size = static_cast<int>(count);
    const auto* const reflection = field == nullptr ? nullptr : message->GetReflection();
    if (field != nullptr) {
      while (reflection->FieldSize(*message, field) > size) reflection->RemoveLast(message, field);
      while (reflection->FieldSize(*message, field) < size) reflection->AddMessage(message, field);
    }
    for (int i = 0; i < size; ++i) {
      if (Take(1) == 0) continue;
      TakeEdits(field == nullptr ? nullptr : reflection->MutableRepeatedMessage(message, field, i),
                depth + 1);
    }
  }

  double TakeDouble() {
    const auto form = TakeChoice(DoubleForm::kBinary32);
    if (form == DoubleForm::kTick) {
      const uint64_t ticks = TakeCount(kSmallOrder);
      if (ticks <= clock_.tick) return clock_.TimeBefore(ticks);
    } else if (form == DoubleForm::kDecimal) {
      const uint64_t places = TakeCount();
      const auto digits = static_cast<double>(Unzigzag(TakeCount(kLargeOrder)));
      if (places < kPowersOfTen.size()) return digits / kPowersOfTen[places];
    } else {
      const int bits =
          form == DoubleForm::kBinary64 ? kBinary64FractionBits : kBinary32FractionBits;
      const double sign = Take(1) == 1 ? -1 : 1;
      const int64_t exponent = Unzigzag(TakeCount(kSmallOrder));
      const auto significand = static_cast<double>(Take(bits) | uint64_t{1} << bits);
      if (std::abs(exponent) <= kMaxExponent) {
        return sign * std::ldexp(significand, static_cast<int>(exponent) - bits);
      }
    }
    Fail("has a number that is out of range");
    return 0;
  }

  std::string TakeBytes() {
    const uint64_t size = TakeCount(kLargeOrder);
    if (size > bits_.remaining() / 8) Fail("is cut short");
    std::string bytes(status_.ok() ? size : 0, '\0');
    for (char& byte : bytes) byte = static_cast<char>(Take(8));
    return bytes;
  }

  template <typename Choice>
  Choice TakeChoice(Choice last) {
    for (int zeros = 0; zeros <= static_cast<int>(last); ++zeros) {
      if (Take(1) == 1) return static_cast<Choice>(zeros);
    }
    Fail("has an unknown code");
    return last;
  }

  uint64_t Take(int count) { return Checked(bits_.Take(count)); }
  uint64_t TakeCount(int order = 0) { return Checked(TakeGolomb(order, bits_)); }

  uint64_t Checked(std::optional<uint64_t> value) {
    if (!value) Fail("is cut short");
    return value && status_.ok() ? *value : 0;
  }

  void Fail(std::string_view fault) {
    if (status_.ok()) status_ = DataLoss("BAD_UPDATE", "a patch %s", fault);
  }

  BitReader bits_;
  const PatchClock clock_;
  v1::Entity* entity_ = nullptr;  // The one that is being patched.
  absl::Status status_;
};

}  // namespace

absl::Status ReadPatches(std::string_view bytes, const PatchClock& clock,
                         absl::FunctionRef<v1::Entity*(uint64_t index)> find) {
  return PatchReader(bytes, clock).ReadAll(find);
}

}  // namespace orrery::wire
