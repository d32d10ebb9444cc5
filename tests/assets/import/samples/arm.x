xof 0303txt 0032

AnimTicksPerSecond { 30; }

Frame shoulder {
  FrameTransformMatrix { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1;; }
  Frame elbow {
    FrameTransformMatrix { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1.0, 0, 1;; }
    Frame hand {
      FrameTransformMatrix { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1.0, 0, 1;; }
    }
  }
}

Frame ribbon {
  Mesh {
    6;
    -0.1; 0; -0.5;, 0.1; 0; -0.5;, -0.1; 1; -0.5;, 0.1; 1; -0.5;, -0.1; 2; -0.5;, 0.1; 2; -0.5;;
    2;
    4; 2, 3, 1, 0;, 4; 4, 5, 3, 2;;
    MeshTextureCoords { 6; 0; 1;, 0; 1;, 0; 1;, 0; 1;, 1; 0;, 1; 0;; }
    MeshMaterialList {
      1; 2; 0, 0;;
      Material paint {
        1; 0; 0; 1;; 0; 0; 0; 0;; 0; 0; 0;;
        TextureFilename { "paint.png"; }
      }
    }
    SkinWeights {
      "shoulder"; 4; 0, 1, 2, 3; 1, 1, 1, 1;
      1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1;;
    }
    SkinWeights {
      "elbow"; 2; 4, 5; 1, 1;
      1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1.0, 0, 1;;
    }
  }
}

AnimationSet bend {
  Animation {
    { elbow }
    // The keys are w, x, y, z of the inverse rotation.
    AnimationKey { 0; 2; 0; 4; 1, 0, 0, 0;;, 30; 4; 0.7071068, 0, 0, -0.7071068;;; }
  }
}
