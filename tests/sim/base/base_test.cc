#include <absl/strings/str_cat.h>

#include <atomic>
#include <thread>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/shared_array.h"
#include "sim/base/sizes.h"
#include "sim/base/sparse.h"
#include "sim/base/text.h"
#include "sim/base/utf16.h"
#include "sim/base/workers.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

TEST(Error, KeepsItsCodeAndReasonInContext) {
  const absl::Status status = Within("commands[2]", NotFound("MODEL_NOT_FOUND", "no %s", "fox"));
  EXPECT_EQ(status.code(), absl::StatusCode::kNotFound);
  EXPECT_THAT(status, FailsWith("MODEL_NOT_FOUND", "commands[2]: no fox"));
  EXPECT_OK(Within("commands[2]", absl::OkStatus()));
}

TEST(Error, QuotedTextStaysOnOneShortLine) {
  EXPECT_EQ(Quoted("a\n\"é\x1b"), R"("a\n\"é\033")");
  EXPECT_EQ(Quoted(std::string(5000, 'x')), '"' + std::string(120, 'x') + "...\"");
}

TEST(Text, StrayBytesAreReadAsLatin1) {
  EXPECT_EQ(ValidUtf8("Épée 剣 🗡"), "Épée 剣 🗡");
  EXPECT_EQ(ValidUtf8("\xc9p\xe9"), "Épé");
  EXPECT_EQ(ValidUtf8("\xc0\xaf"), "À¯");       // Overlong.
  EXPECT_EQ(ValidUtf8("\xed\xa1\xa1"), "í¡¡");  // A surrogate.
}

TEST(Text, StrayBytesHaveWindowsPunctuation) {
  EXPECT_EQ(ValidUtf8("l\x92\x9cuvre \x96 5 \x80"), "l’œuvre – 5 €");
  EXPECT_EQ(ValidUtf8("\x81 \x9f \xa0"), "\u0081 Ÿ \u00a0");
}

TEST(Text, CodesBeyondUnicodeAndSequencesCutShortAreStrayBytes) {
  EXPECT_EQ(ValidUtf8("\xf4\xa0\xa1\xa1"), "ô\u00a0¡¡");
  EXPECT_EQ(ValidUtf8("\xf8\xa8\xa1\xa1\xa1"), "ø¨¡¡¡");
  EXPECT_EQ(ValidUtf8("剣\xe5\xa1"), "剣å¡");
}

TEST(Text, LongTextIsKeptWhereverItsCharactersStart) {
  std::string text = "\uFEFF\uFFFF";
  for (int i = 0; i < 600; ++i) {
    text += i % 7 == 0 ? "é" : "🗡x";
    ASSERT_EQ(ValidUtf8(absl::StrCat(text, "\xe9", text)), absl::StrCat(text, "é", text));
  }
}

TEST(Text, ALoneSurrogateLeavesItsNeighboursAlone) {
  using std::string_view_literals::operator""sv;
  EXPECT_EQ(Utf16ToUtf8("\x3d\xd8\xe1\xddx\0"sv, std::endian::little), "🗡x");
  EXPECT_EQ(Utf16ToUtf8("\xd8\x3d\xdd\xe1\0x"sv, std::endian::big), "🗡x");
  EXPECT_EQ(Utf16ToUtf8("\x3d\xd8x\0y\0"sv, std::endian::little), "\uFFFDxy");
  EXPECT_EQ(Utf16ToUtf8("x\0\xe1\xddy\0\x3d\xd8"sv, std::endian::little), "x\uFFFDy\uFFFD");
  EXPECT_EQ(Utf16ToUtf8("x\0y"sv, std::endian::little), "x");
}

TEST(Workers, LoopsFromSeveralThreadsEachCoverTheirRangeOnce) {
  Workers workers(3);
  const auto run_loops = [&] {
    for (size_t count = 0; count < 300; ++count) {
      std::vector<int> visits(count);
      workers.ForEachRange(count, 7, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) ++visits[i];
      });
      ASSERT_EQ(visits, std::vector<int>(count, 1));
    }
  };
  const std::jthread other(run_loops);
  run_loops();
}

TEST(SizesTest, AreReadWithOrWithoutAUnit) {
  EXPECT_EQ(ParseSize("0"), 0);
  EXPECT_EQ(ParseSize("1e9"), 1'000'000'000);
  EXPECT_EQ(ParseSize("900 B"), 900);
  for (const char* const text : {"64MiB", "64Mi", " 64 mib "}) EXPECT_EQ(ParseSize(text), 64 << 20);
  for (const char* const text : {"1.1GB", "1.1G"}) EXPECT_EQ(ParseSize(text), 1'100'000'000);
  for (const char* const text :
       {"", "B", "MiB", "1iB", "-1", "nan", "inf", "1e30", "1,000", "1XB", "1MM", "0x1B"}) {
    EXPECT_EQ(ParseSize(text), std::nullopt) << text;
  }
}

TEST(SizesTest, AreWrittenInTheLargestUnitThatFits) {
  EXPECT_EQ(SizeText(1023), "1023 B");
  EXPECT_EQ(SizeText(1536), "1.5 KiB");
  EXPECT_EQ(SizeText(uint64_t{4} << 30), "4 GiB");
  EXPECT_EQ(SizeText(uint64_t{1} << 50), "1024 TiB");
}

TEST(Sparse, IsAValueThatHoldsNothingWhileItIsUsual) {
  Sparse<std::string> text = std::string();
  EXPECT_FALSE(text);
  text.Edit() += "a";
  Sparse<std::string> copy = text;
  copy.Edit().clear();
  EXPECT_EQ(*text, "a");
  EXPECT_TRUE(copy == Sparse<std::string>());
}

TEST(SharedArray, KeepsOneCopyUntilItsLastOwnerGoes) {
  const auto item = std::make_shared<int>();
  SharedArray<std::shared_ptr<int>> first({&item, 1});
  SharedArray<std::shared_ptr<int>> second = first;
  EXPECT_EQ(item.use_count(), 2);
  first = {};
  EXPECT_TRUE(first.empty());
  EXPECT_EQ(second[0], item);
  second = first;
  EXPECT_EQ(item.use_count(), 1);
}

}  // namespace
}  // namespace orrery
