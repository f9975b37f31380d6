apiVersion: v2
name: evalfarm
description: A distributed eval farm for coding agents that sees the apps they build
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.29.0-0"
