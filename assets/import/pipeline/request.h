#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/model/mesh.h"

namespace orrery::assets {

// A model's whole source. Whoever keeps it can import it again, with more clips or a later
// importer.
struct ImportRequest {
  // A file whose clips are added to the model. Its geometry is not.
  struct ClipFile {
    bool operator==(const ClipFile&) const = default;

    std::string filename;
    std::string bytes;
    std::string name;  // Optional: what to call its clip, if it has just one.
    std::map<std::string, std::string> joint_map;  // As in UploadModelHeader.
  };

  struct ClipMarker {
    bool operator==(const ClipMarker&) const = default;

    std::string clip;  // A name, or else an index in decimal.
    std::string name;
    double time = 0;
  };

  bool operator==(const ImportRequest&) const = default;

  std::string filename;  // May be empty. In a zip, it picks the model.
  std::string bytes;     // A model file or a zip.
  Skinning skinning = Skinning::kLinear;
  std::vector<ClipMarker> markers;
  std::vector<ClipFile> clip_files;
};

}  // namespace orrery::assets
