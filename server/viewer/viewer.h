// The files of the web viewer (client/web), which are built into the program.

#pragma once

#include <string>
#include <string_view>

namespace orrery::server {

struct ViewerFile {
  std::string_view name;  // Its path, after the slash. The page's is empty.
  std::string_view content_type;
  std::string_view bytes;
  std::string etag;  // With its quotes.
};

// The name of the page that other sites may put in a frame.
inline constexpr std::string_view kEmbedPage = "embed";

// Null if there is none of that name.
const ViewerFile* FindViewerFile(std::string_view name);

}  // namespace orrery::server
