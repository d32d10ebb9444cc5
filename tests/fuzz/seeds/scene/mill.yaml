world: {name: w, tick_hz: 30}
models:
  fox: models/Fox.glb
  mill: {path: 'mill.zip'}
commands:
  - spawn: &base
      name: "tower"
      transform: {position: [0, 5, 0], scale: 2}
      attributes: {open: no, note: !!str 007}
      motions:
        - spin: {axis: {z: 1}, degreesPerSecond: .5}
  - spawn:
      <<: *base
      name: |
        blades
  - scatter: {entity: {name: fox, animation: Walk}, count: 10, disc: {radius: 9}, tints: ['#f00']}
