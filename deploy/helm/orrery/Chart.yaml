apiVersion: v2
name: orrery
description: A headless server for living 3D worlds
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
