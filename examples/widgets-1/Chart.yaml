apiVersion: v2
name: widgets
description: A small operator for trying refit.
version: 1.0.0
appVersion: "1.0.0"
