#include "assets/retarget/humanoid/joint_name.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace orrery::assets::retarget {
namespace {

constexpr std::string_view kTerms[] = {
    "hips",     "hip",      "pelvis",   "neck",    "head",   "clavicle", "collar",  "shoulder",
    "upperarm", "uparm",    "armupper", "humerus", "shldr",  "arm",      "forearm", "lowerarm",
    "lowarm",   "loarm",    "armlower", "elbow",   "radius", "wrist",    "hand",    "upleg",
    "upperleg", "legupper", "thigh",    "femur",   "leg",    "lowerleg", "lowleg",  "loleg",
    "leglower", "shin",     "calf",     "knee",    "tibia",  "ankle",    "foot",    "toebase",
    "toes",     "toe",      "ball"};

// Words that tools put into the name of every joint.
constexpr std::string_view kToolWords[] = {"mixamorig", "def",  "bip", "j",       "b",    "c",
                                           "cc",        "bone", "jnt", "joint",   "bind", "bn",
                                           "jt",        "bend", "m",   "skeleton"};

constexpr std::string_view kAuxiliaryWords[] = {
    "ik",   "fk",         "pole", "target", "ctrl",   "control", "mch", "twist",
    "roll", "end",        "nub",  "tweak",  "helper", "aim",     "sec", "adj",
    "vis",  "metacarpal", "palm", "in",     "site",   "leaf",    "tip", "carpal"};

constexpr std::pair<std::string_view, Finger> kFingerWords[] = {
    {"thumb", kThumb}, {"index", kIndex},  {"middle", kMiddle}, {"mid", kMiddle},
    {"ring", kRing},   {"pinky", kLittle}, {"little", kLittle}};

bool IsAmong(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

// Splits at whatever is not a letter, and before the capital that begins a word.
std::vector<std::string> WordsOf(std::string_view name) {
  name.remove_prefix(name.find_last_of(":|") + 1);
  std::vector<std::string> words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!absl::ascii_isalpha(name[i])) continue;
    const bool follows_letter = i > 0 && absl::ascii_isalpha(name[i - 1]);
    const bool before_small = i + 1 < name.size() && absl::ascii_islower(name[i + 1]);
    if (!follows_letter ||
        (absl::ascii_isupper(name[i]) && (absl::ascii_islower(name[i - 1]) || before_small))) {
      words.emplace_back();
    }
    words.back().push_back(absl::ascii_tolower(name[i]));
  }
  return words;
}

constexpr std::pair<std::string_view, BodySide> kSideWords[] = {
    {"left", kLeft}, {"right", kRight}, {"l", kLeft}, {"r", kRight}};

// Takes the side out of a word that is one, or that runs one together with a term.
std::optional<BodySide> TakeSide(std::string& word) {
  if (IsAmong(kTerms, word)) return std::nullopt;
  for (const auto& [text, side] : kSideWords) {
    if (!word.starts_with(text) && !word.ends_with(text)) continue;
    for (const size_t start : {text.size(), size_t{0}}) {
      std::string rest = word.substr(start, word.size() - text.size());
      const bool fits = start > 0 ? word.starts_with(text) : word.ends_with(text);
      if (!fits || !(rest.empty() || IsAmong(kTerms, rest))) continue;
      word = std::move(rest);
      return side;
    }
  }
  return std::nullopt;
}

// 3ds Max numbers a biped's fingers from the thumb. "Bip01 L Finger12" is the index's third joint.
std::optional<Finger> BipedFingerOf(std::string_view name) {
  constexpr std::string_view kWord = "Finger";
  const size_t word = name.find(kWord, name.find("Bip"));
  if (word == std::string_view::npos || word + kWord.size() == name.size()) return std::nullopt;
  const int number = name[word + kWord.size()] - '0';
  if (number < 0 || number >= kFingerCount) return std::nullopt;
  return static_cast<Finger>(number);
}

}  // namespace

JointName JointName::Parse(std::string_view name) {
  JointName parsed;
  parsed.finger = BipedFingerOf(name);
  std::vector<std::string> words;
  for (std::string& word : WordsOf(name)) {
    if (const std::optional<BodySide> side = TakeSide(word)) parsed.side = side;
    if (word.empty() || IsAmong(kToolWords, word)) continue;
    for (const auto& [text, finger] : kFingerWords) {
      if (word == text) parsed.finger = finger;
    }
    // A thumb's metacarpal is its first joint, but that of another finger lies within the palm.
    parsed.auxiliary |=
        IsAmong(kAuxiliaryWords, word) && !(parsed.finger == kThumb && word == "metacarpal");
    words.push_back(std::move(word));
  }

  // Two words come before one, so that a "fore arm" is not taken for an "arm".
  parsed.other_words = static_cast<int>(words.size());
  if (words.size() >= 2 && IsAmong(kTerms, words[words.size() - 2] + words.back())) {
    parsed.term = words[words.size() - 2] + words.back();
    parsed.other_words -= 2;
  } else if (!words.empty() && IsAmong(kTerms, words.back())) {
    parsed.term = words.back();
    parsed.other_words -= 1;
  }
  return parsed;
}

}  // namespace orrery::assets::retarget
