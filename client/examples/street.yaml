# People among trees and houses, for a labelled dataset. docs/guides/labelled-dataset.md explains it.
world: {name: street, paused: true}

commands:
  - spawn: {name: lawn, model: plane, transform: {scale: 200}, tint: "#6a9a50", solid: true}
  - scatter:
      entity: {name: house, model: house, tags: [house], solid: true}
      count: 4
      seed: 1
      box: {min: [-20, 0, -20], max: [20, 0, -14]}
      randomYaw: true
  - scatter:
      entity: {name: oak, model: oak, tags: [tree], solid: true}
      count: 6
      seed: 2
      disc: {radius: 12}
      scale: [0.5, 0.8]
  - scatter:
      entity: {name: person, model: walker, tags: [person], animation: {locomotion: {clips: [idle, walk, run]}}}
      count: 25
      seed: 3
      disc: {radius: 9}
      onGround: true
      scale: [0.85, 1.1]
      tints: ["#e05050", "#50a0e0", "#f0d060", "#404050"]
      paths: {radius: 6, speed: [1, 3]}
