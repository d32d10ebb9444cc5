#include "render/encode/video/h264.h"

#include <absl/strings/escaping.h>
#include <wels/codec_api.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "render/encode/video/nal.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// A finer quantiser only spends bits. The coarsest is H.264's, so that a low bitrate can be kept.
constexpr int kFinestQuantizer = 14;
constexpr int kCoarsestQuantizer = 51;

absl::Status EncoderFailed(int code) {
  return Internal("ENCODING_FAILED", "cannot encode H.264: OpenH264's error %d", code);
}

// OpenH264 takes from 1 to 60 frames a second. The rate only decides how many bits a frame gets.
double EncoderFps(const VideoSettings& settings) {
  return std::clamp(1 / settings.frame_seconds, 1.0, 60.0);
}

void Configure(const VideoSettings& settings, SEncParamExt& parameters) {
  const double fps = EncoderFps(settings);
  parameters.iUsageType = CAMERA_VIDEO_REAL_TIME;
  parameters.iPicWidth = settings.width;
  parameters.iPicHeight = settings.height;
  parameters.fMaxFrameRate = static_cast<float>(fps);
  parameters.iRCMode = RC_BITRATE_MODE;
  parameters.iTargetBitrate = static_cast<int>(std::clamp<double>(
      settings.bitrate * settings.frame_seconds * fps, kMinBitrate, kMaxBitrate));
  parameters.iMinQp = kFinestQuantizer;
  parameters.iMaxQp = kCoarsestQuantizer;
  parameters.iEntropyCodingModeFlag = 1;  // CABAC.
  parameters.iMultipleThreadIdc = 1;
  parameters.iNumRefFrame = 1;
  parameters.bEnableFrameSkip = false;
  // The caller decides on key frames, and each has the same parameter sets.
  parameters.uiIntraPeriod = 0;
  parameters.bEnableSceneChangeDetect = false;
  parameters.eSpsPpsIdStrategy = CONSTANT_ID;
  // These suit a camera's noise. In a drawn picture they freeze small things that move.
  parameters.bEnableBackgroundDetection = false;
  parameters.bEnableAdaptiveQuant = false;

  SSpatialLayerConfig& layer = parameters.sSpatialLayers[0];
  layer.iVideoWidth = settings.width;
  layer.iVideoHeight = settings.height;
  layer.fFrameRate = parameters.fMaxFrameRate;
  layer.iSpatialBitrate = parameters.iTargetBitrate;
  layer.uiProfileIdc = PRO_HIGH;
  layer.bVideoSignalTypePresent = true;
  layer.uiVideoFormat = VF_UNDEF;
  layer.bFullRange = false;
  layer.bColorDescriptionPresent = true;
  layer.uiColorPrimaries = CP_BT709;
  layer.uiTransferCharacteristics = TRC_IEC61966_2_1;  // sRGB.
  layer.uiColorMatrix = CM_BT709;
  layer.bAspectRatioPresent = true;
  layer.eAspectRatio = ASP_1x1;
}

}  // namespace

void H264Encoder::Destroy::operator()(ISVCEncoder* encoder) const {
  WelsDestroySVCEncoder(encoder);
}

absl::StatusOr<H264Encoder> H264Encoder::Create(const VideoSettings& settings) {
  ISVCEncoder* encoder = nullptr;
  if (const int error = WelsCreateSVCEncoder(&encoder)) return EncoderFailed(error);
  H264Encoder result(settings);
  result.encoder_.reset(encoder);
  int quiet = WELS_LOG_QUIET;
  encoder->SetOption(ENCODER_OPTION_TRACE_LEVEL, &quiet);
  SEncParamExt parameters;
  encoder->GetDefaultParams(&parameters);
  Configure(settings, parameters);
  if (const int error = encoder->InitializeExt(&parameters)) return EncoderFailed(error);
  return result;
}

void H264Encoder::SetFrameSeconds(double seconds) {
  const double slowdown = std::max(1.0, seconds / settings_.frame_seconds);
  auto fps = static_cast<float>(std::max(1.0, EncoderFps(settings_) / slowdown));
  encoder_->SetOption(ENCODER_OPTION_FRAME_RATE, &fps);
}

absl::StatusOr<AccessUnit> H264Encoder::Encode(bool key_frame) {
  ORRERY_CHECK(has_picture());
  const SSourcePicture picture = {
      .iColorFormat = videoFormatI420,
      .iStride = {settings_.width, settings_.width / 2, settings_.width / 2},
      .pData = {image_.luma.data(), image_.blue.data(), image_.red.data()},
      .iPicWidth = settings_.width,
      .iPicHeight = settings_.height,
      .uiTimeStamp = std::llround(1000.0 * frames_ / EncoderFps(settings_))};
  if (frames_++ > 0 && key_frame) encoder_->ForceIntraFrame(/*bIDR=*/true);
  SFrameBSInfo output = {};
  const int error = encoder_->EncodeFrame(&picture, &output);
  if (error != 0 || output.iFrameSizeInBytes == 0) return EncoderFailed(error);

  AccessUnit unit = {.key_frame = output.eFrameType == videoFrameTypeIDR};
  for (int i = 0; i < output.iLayerNum; ++i) {
    const SLayerBSInfo& layer = output.sLayerInfo[i];
    const int size = std::reduce(layer.pNalLengthInByte, layer.pNalLengthInByte + layer.iNalCount);
    unit.bytes.append(reinterpret_cast<const char*>(layer.pBsBuf), size);
  }
  if (unit.key_frame) {
    unit.codec = "avc1." + absl::BytesToHexString(ParameterSets::Of(unit.bytes).ProfileAndLevel());
  }
  return unit;
}

}  // namespace orrery::render
