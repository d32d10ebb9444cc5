#include "server/http/gzip.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <zlib.h>

#include <utility>

#include "sim/base/check.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// zlib's way to ask for the gzip wrapper with the largest window.
constexpr int kGzipWindowBits = 16 + MAX_WBITS;
constexpr int kGzipMemoryLevel = 8;
constexpr size_t kDecodedPieceBytes = 64 << 10;

}  // namespace

absl::StatusOr<bool> IsGzipped(const Request& request, std::string_view header) {
  const std::string coding = absl::AsciiStrToLower(request.HeaderList(header));
  if (coding.empty() || coding == "identity") return false;
  if (coding == "gzip" || coding == "x-gzip") return true;
  return MakeError(
      absl::StatusCode::kUnimplemented, "UNSUPPORTED_ENCODING",
      absl::StrFormat("%s is %s; send gzip, or send it uncompressed", header, Quoted(coding)));
}

bool AcceptsGzip(const Request& request) {
  const std::string list = absl::StrReplaceAll(
      absl::AsciiStrToLower(request.HeaderList("Accept-Encoding")), {{" ", ""}});
  for (const absl::string_view entry : absl::StrSplit(list, ',')) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(entry, ";q=");
    double weight = 0;
    if (parts.first == "gzip") return !absl::SimpleAtod(parts.second, &weight) || weight > 0;
  }
  return false;
}

std::string Gzip(std::string_view bytes) {
  z_stream stream = {};
  ORRERY_CHECK(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits,
                            kGzipMemoryLevel, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string compressed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  ORRERY_CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

absl::StatusOr<std::string> Gunzip(std::string compressed, size_t max_bytes) {
  GzipDecoder decoder;
  decoder.Add(std::move(compressed), /*last=*/true);
  std::string bytes;
  while (!decoder.done()) {
    ORRERY_ASSIGN_OR_RETURN(const std::string piece, decoder.Decode());
    bytes += piece;
    if (bytes.size() > max_bytes) return BodyTooLarge(max_bytes);
  }
  return bytes;
}

GzipDecoder::GzipDecoder() : stream_(std::make_unique<z_stream>()) {
  ORRERY_CHECK(inflateInit2(stream_.get(), kGzipWindowBits) == Z_OK);
}

GzipDecoder::~GzipDecoder() { inflateEnd(stream_.get()); }

void GzipDecoder::Add(std::string compressed, bool last) {
  input_ = std::move(compressed);
  stream_->next_in = reinterpret_cast<const Bytef*>(input_.data());
  stream_->avail_in = static_cast<uInt>(input_.size());
  needs_input_ = false;
  last_ = last;
}

absl::StatusOr<std::string> GzipDecoder::Decode() {
  std::string piece(kDecodedPieceBytes, '\0');
  stream_->next_out = reinterpret_cast<Bytef*>(piece.data());
  stream_->avail_out = static_cast<uInt>(piece.size());
  int result = Z_OK;
  while (result == Z_OK && stream_->avail_out > 0) {
    result = inflate(stream_.get(), Z_NO_FLUSH);
    // A gzip file may have several members, one after another.
    if (result == Z_STREAM_END) result = inflateReset(stream_.get());
  }
  if (result != Z_OK && result != Z_BUF_ERROR) {
    return InvalidArgument("BAD_GZIP", "the body is not valid gzip: %s",
                           stream_->msg != nullptr ? stream_->msg : zError(result));
  }
  needs_input_ = result == Z_BUF_ERROR;
  // A reset zeroes `total_in`, so it counts the bytes of an unfinished member.
  if (done() && stream_->total_in > 0) {
    return InvalidArgument("BAD_GZIP", "the body is not valid gzip: it ends early");
  }
  piece.resize(piece.size() - stream_->avail_out);
  return piece;
}

}  // namespace orrery::server::http
