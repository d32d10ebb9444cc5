// Patches are made from serialised messages: comparing a field is then comparing bytes, whatever
// its type, and a field that is replaced is copied as it is.

#include <absl/container/inlined_vector.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>

#include "proto/wire/compact/golomb.h"
#include "proto/wire/patch/codes.h"
#include "proto/wire/patch/patches.h"
#include "sim/base/check.h"

namespace orrery::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Beyond these, another form of a double is about as short.
constexpr double kMaxTicksBefore = 1 << 16;
constexpr double kMaxDigits = 1 << 24;

// One occurrence of a field in a serialised message.
struct Record {
  bool operator==(const Record& other) const { return bytes == other.bytes; }

  int number = 0;
  std::string_view bytes;  // With its tag.
  std::string_view value;  // Without its tag and length.
};

using RecordList = absl::InlinedVector<Record, 16>;
using Records = std::span<const Record>;

// Protobuf writes fields in the order of their numbers.
RecordList RecordsOf(std::string_view message) {
  using Format = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  RecordList records;
  for (size_t start = 0; start < message.size();) {
    const uint32_t tag = input.ReadTag();
    int length = 0;
    const bool delimited = Format::GetTagWireType(tag) == Format::WIRETYPE_LENGTH_DELIMITED &&
                           input.ReadVarintSizeAsInt(&length);
    const size_t value = input.CurrentPosition();
    const bool whole = delimited ? input.Skip(length) : Format::SkipField(&input, tag);
    ORRERY_CHECK(whole);
    const size_t end = input.CurrentPosition();
    records.push_back({Format::GetTagFieldNumber(tag), message.substr(start, end - start),
                       message.substr(value, end - value)});
    start = end;
  }
  return records;
}

// Removes the records of the field `number` from the front of `records`, and returns them.
Records TakeField(Records& records, int number) {
  size_t count = 0;
  while (count < records.size() && records[count].number == number) ++count;
  return std::exchange(records, records.subspan(count)).first(count);
}

std::string_view ValueAt(Records records, size_t index) {
  return index < records.size() ? records[index].value : std::string_view();
}

bool Contains(Records records, const Record& record) {
  return std::ranges::find(records, record) != records.end();
}

bool KeepsAllKeys(Records from, Records to) {
  const auto key = [](const Record& entry) { return RecordsOf(entry.value).front(); };
  RecordList keys;
  for (const Record& entry : to) keys.push_back(key(entry));
  return std::ranges::all_of(from, [&](const Record& entry) { return Contains(keys, key(entry)); });
}

struct FieldChange {
  const FieldDescriptor* field;
  Records from;
  Records to;
};

// It points into its own lists, so it stays where it is made.
struct MessageChanges {
  MessageChanges(const Descriptor& type, std::string_view from_bytes, std::string_view to_bytes)
      : from_records(RecordsOf(from_bytes)), to_records(RecordsOf(to_bytes)) {
    const auto next = [](Records rest) { return rest.empty() ? INT32_MAX : rest.front().number; };
    for (Records from = from_records, to = to_records; !from.empty() || !to.empty();) {
      const int number = std::min(next(from), next(to));
      const FieldChange change{type.FindFieldByNumber(number), TakeField(from, number),
                               TakeField(to, number)};
      // A map's entries come in any order.
      const bool same = change.field->is_map() ? std::ranges::is_permutation(change.from, change.to)
                                               : std::ranges::equal(change.from, change.to);
      if (!same) fields.push_back(change);
    }
  }
  MessageChanges(const MessageChanges&) = delete;

  const RecordList from_records;
  const RecordList to_records;
  absl::InlinedVector<FieldChange, 8> fields;
};

class PatchWriter {
 public:
  explicit PatchWriter(const PatchClock& clock) : clock_(clock) {}

  Patch Write(std::string_view from, std::string_view to, std::optional<double> restart_time) && {
    const MessageChanges changes(*v1::Entity::descriptor(), from, to);
    if (restart_time) {
      PutCount(kRestartField);
      PutChoice(PatchOperation::kDouble);
      PutDouble(*restart_time);
      PutFlag(!changes.fields.empty());
    }
    PutEdits(changes, restart_time ? kRestartField + 1 : 0);
    return std::move(bits_);
  }

  // Infinities, NaN, a negative zero and extreme exponents have no form, and travel as protobuf.
  static bool HasForm(double value) {
    return std::bit_cast<uint64_t>(value) == 0 ||
           (std::isnormal(value) && std::abs(std::ilogb(value)) <= kMaxExponent);
  }

 private:
  void PutEdits(const MessageChanges& changes, int next_number = 0) {
    for (const FieldChange& change : changes.fields) {
      PutCount(change.field->number() - next_number);
      next_number = change.field->number() + 1;
      if (!TryEdit(change)) PutRecords(PatchOperation::kReplace, change.to);
      PutFlag(&change != &changes.fields.back());
    }
  }

  // Returns false, having written nothing, if the field has to be replaced.
  bool TryEdit(const FieldChange& change) {
    const FieldDescriptor& field = *change.field;
    if (change.to.empty()) return false;
    if (field.is_map()) return TryMapEdit(change);
    if (field.type() == FieldDescriptor::TYPE_MESSAGE) {
      if (!field.is_repeated()) return TryMessageEdit(change);
      PutListEdit(change);
      return true;
    }
    if (field.type() != FieldDescriptor::TYPE_DOUBLE || field.is_repeated()) return false;
    double value = 0;
    std::memcpy(&value, change.to.front().value.data(), sizeof(value));
    if (!HasForm(value)) return false;
    PutChoice(PatchOperation::kDouble);
    PutDouble(value);
    return true;
  }

  bool TryMapEdit(const FieldChange& change) {
    if (!KeepsAllKeys(change.from, change.to)) return false;
    RecordList entries;
    for (const Record& entry : change.to) {
      if (!Contains(change.from, entry)) entries.push_back(entry);
    }
    PutRecords(PatchOperation::kMerge, entries);
    return true;
  }

  bool TryMessageEdit(const FieldChange& change) {
    const MessageChanges changes(*change.field->message_type(), ValueAt(change.from, 0),
                                 ValueAt(change.to, 0));
    if (changes.fields.empty()) return false;
    PutChoice(PatchOperation::kMessage);
    PutEdits(changes);
    return true;
  }

  void PutListEdit(const FieldChange& change) {
    PutChoice(PatchOperation::kList);
    PutCount(change.to.size(), kSmallOrder);
    for (size_t i = 0; i < change.to.size(); ++i) {
      if (ValueAt(change.from, i) == change.to[i].value) {
        PutFlag(false);
        continue;
      }
      const MessageChanges changes(*change.field->message_type(), ValueAt(change.from, i),
                                   change.to[i].value);
      PutFlag(!changes.fields.empty());
      PutEdits(changes);
    }
  }

  void PutRecords(PatchOperation operation, Records records) {
    size_t size = 0;
    for (const Record& record : records) size += record.bytes.size();
    PutChoice(operation);
    PutCount(size, kLargeOrder);
    for (const Record& record : records) {
      for (const char byte : record.bytes) bits_.Put(static_cast<uint8_t>(byte), 8);
    }
  }

  void PutDouble(double value) {
    if (TryTick(value) || TryDecimal(value)) return;
    constexpr int kExtraBits = kBinary64FractionBits - kBinary32FractionBits;
    const uint64_t fraction = LowBits(std::bit_cast<uint64_t>(value), kBinary64FractionBits);
    const int unused = LowBits(fraction, kExtraBits) == 0 ? kExtraBits : 0;
    PutChoice(unused > 0 ? DoubleForm::kBinary32 : DoubleForm::kBinary64);
    PutFlag(value < 0);
    PutCount(Zigzag(std::ilogb(value)), kSmallOrder);
    bits_.Put(fraction >> unused, kBinary64FractionBits - unused);
  }

  bool TryTick(double value) {
    const double ticks = static_cast<double>(clock_.tick) - std::round(value * clock_.tick_hz);
    if (value < 0 || ticks < 0 || ticks > kMaxTicksBefore) return false;
    if (clock_.TimeBefore(static_cast<uint64_t>(ticks)) != value) return false;
    PutChoice(DoubleForm::kTick);
    PutCount(static_cast<uint64_t>(ticks), kSmallOrder);
    return true;
  }

  bool TryDecimal(double value) {
    for (size_t places = 0; places < kPowersOfTen.size(); ++places) {
      const double digits = std::round(value * kPowersOfTen[places]);
      if (std::abs(digits) > kMaxDigits || digits / kPowersOfTen[places] != value) continue;
      PutChoice(DoubleForm::kDecimal);
      PutCount(places);
      PutCount(Zigzag(static_cast<int64_t>(digits)), kLargeOrder);
      return true;
    }
    return false;
  }

  void PutFlag(bool flag) { bits_.Put(flag ? 1 : 0, 1); }
  void PutCount(uint64_t count, int order = 0) { PutGolomb(count, order, bits_); }

  template <typename Choice>
  void PutChoice(Choice choice) {
    const int zeros = static_cast<int>(choice);
    bits_.Put(uint64_t{1} << zeros, zeros + 1);
  }

  const PatchClock clock_;
  Patch bits_;
};

// The start of a linear motion that `to` has in place of an earlier one.
std::optional<double> RestartTimeOf(const v1::Entity& from, const v1::Entity& to) {
  const auto before = std::ranges::find_if(from.motions(), &v1::Motion::has_linear);
  const auto after = std::ranges::find_if(to.motions(), &v1::Motion::has_linear);
  if (before == from.motions().end() || after == to.motions().end()) return std::nullopt;
  const double time = after->start_time();
  if (time <= before->start_time() || !PatchWriter::HasForm(time)) return std::nullopt;
  return time;
}

bool ChangesMotions(std::string_view from, std::string_view to) {
  return std::ranges::any_of(MessageChanges(*v1::Entity::descriptor(), from, to).fields,
                             [](const FieldChange& change) {
                               return change.field->number() == v1::Entity::kMotionsFieldNumber;
                             });
}

}  // namespace

Patch MakePatch(const std::string& from, const std::string& to, const PatchClock& clock) {
  Patch direct = PatchWriter(clock).Write(from, to, std::nullopt);
  if (!ChangesMotions(from, to)) return direct;

  v1::Entity before;
  v1::Entity after;
  before.ParseFromString(from);
  after.ParseFromString(to);
  const std::optional<double> time = RestartTimeOf(before, after);
  if (!time) return direct;
  RestartLinearMotions(*time, before);
  Patch restarted = PatchWriter(clock).Write(before.SerializeAsString(), to, time);
  return restarted.size() < direct.size() ? std::move(restarted) : std::move(direct);
}

void AppendPatch(uint32_t index, const Patch& patch, BitWriter& patches) {
  PutGolomb(index, kIndexOrder, patches);
  patches.Append(patch);
}

}  // namespace orrery::wire
