# A scene of built-in models: orrery scene load client/examples/park.yaml
world: {name: park, tickHz: 30}

commands:
  - spawn: {name: lawn, model: ground}
  - spawn:
      name: guide
      model: walker
      transform: {rotation: {axis: [0, 1, 0], degrees: 30}, scale: 1.5}
      animation: wave
      tint: "#ff8800"
  - scatter:
      entity: {name: oak, model: oak, tags: [tree]}
      count: 40
      seed: 1
      box: {min: [-40, 0, -40], max: [40, 0, -15]}
      randomYaw: true
      scale: [0.8, 1.3]
  - scatter:
      entity: {name: visitor, model: walker, animation: walk}
      count: 60
      seed: 2
      disc: {radius: 14}
      randomPhase: true
      tints: ["#e05050", "#50a0e0", "#f0d060"]
      paths: {radius: 6, speed: 1.3}
