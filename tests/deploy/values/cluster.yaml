mode: cluster
secrets:
  database: {name: postgres}
render: {enabled: true}
