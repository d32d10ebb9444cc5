#include "server/viewer/viewer.h"

#include <algorithm>
#include <array>
#include <functional>

// Defines the symbols `start` and `end` around the bytes of a file.
// NOLINTBEGIN(bugprone-macro-parentheses): they are names.
#define ORRERY_EMBED(start, end, file)                       \
  asm(".pushsection .rodata\n" #start                        \
      ":\n"                                                  \
      ".incbin \"" ORRERY_VIEWER_FOLDER "/" file "\"\n" #end \
      ":\n"                                                  \
      ".popsection\n");                                      \
  extern "C" __attribute__((visibility("hidden"))) const char start[], end[]

// NOLINTEND(bugprone-macro-parentheses)

ORRERY_EMBED(kViewerPage, kViewerPageEnd, "index.html");
ORRERY_EMBED(kViewerIcon, kViewerIconEnd, "icon.svg");
ORRERY_EMBED(kViewerStyle, kViewerStyleEnd, "viewer.css");
ORRERY_EMBED(kViewerScript, kViewerScriptEnd, "viewer.js");
ORRERY_EMBED(kFramedPage, kFramedPageEnd, "embed.html");
ORRERY_EMBED(kFramedScript, kFramedScriptEnd, "embed.js");
ORRERY_EMBED(kLibraryScript, kLibraryScriptEnd, "orrery.js");

namespace orrery::server {
namespace {

ViewerFile File(std::string_view name, std::string_view content_type, std::string_view bytes) {
  const size_t hash = std::hash<std::string_view>()(bytes);
  return {name, content_type, bytes, '"' + std::to_string(hash) + '"'};
}

}  // namespace

const ViewerFile* FindViewerFile(std::string_view name) {
  static const std::array kFiles = {
      File("", "text/html; charset=utf-8", {kViewerPage, kViewerPageEnd}),
      File("icon.svg", "image/svg+xml", {kViewerIcon, kViewerIconEnd}),
      File("viewer.css", "text/css; charset=utf-8", {kViewerStyle, kViewerStyleEnd}),
      File("viewer.js", "text/javascript; charset=utf-8", {kViewerScript, kViewerScriptEnd}),
      File(kEmbedPage, "text/html; charset=utf-8", {kFramedPage, kFramedPageEnd}),
      File("embed.js", "text/javascript; charset=utf-8", {kFramedScript, kFramedScriptEnd}),
      File("orrery.js", "text/javascript; charset=utf-8", {kLibraryScript, kLibraryScriptEnd}),
  };
  const auto* const found = std::ranges::find(kFiles, name, &ViewerFile::name);
  return found == kFiles.end() ? nullptr : found;
}

}  // namespace orrery::server
