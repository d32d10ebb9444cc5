#pragma once

#include <map>
#include <utility>

#include "assets/export/glb_writer.h"
#include "sim/model/model.h"

namespace orrery::assets::glb {

// Writes meshes as they are first asked for.
class MeshWriter {
 public:
  // A glTF node is skinned or rigid as a whole, while a model's part may mix the two.
  enum class Selection {
    kAllAsRigid,  // For a part without a skin.
    kSkinned,
    kRigid,
  };

  MeshWriter(const Model& model, Writer& writer) : model_(model), writer_(writer) {}

  // The file's mesh with the selected primitives of one of the model's; kNone if there are none.
  int Write(int mesh, Selection selection);

 private:
  Json WritePrimitive(const Primitive& primitive, bool skinned);
  Json WriteAttributes(const Primitive& primitive);
  void WriteInfluences(const Primitive& primitive, Json& attributes);
  Json WriteMorphTarget(const Primitive& primitive, const MorphTarget& target);
  int Zeros(size_t count, int width);

  const Model& model_;
  Writer& writer_;
  std::map<std::pair<int, Selection>, int> meshes_;
  std::map<std::pair<size_t, int>, int> zeros_;  // Accessors, by count and width.
};

}  // namespace orrery::assets::glb
