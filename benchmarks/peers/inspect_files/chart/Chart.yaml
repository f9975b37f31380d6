apiVersion: v2
name: bare-pod
version: 1.0.0
