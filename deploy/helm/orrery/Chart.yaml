apiVersion: v2
name: orrery
description: A headless server for living 3D worlds
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
