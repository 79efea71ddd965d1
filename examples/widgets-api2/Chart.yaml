apiVersion: v2
name: widgets
description: A small operator for trying refit. This version serves v2 in place of v1.
version: 2.1.0
appVersion: "2.1.0"
