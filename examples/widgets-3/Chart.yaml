apiVersion: v2
name: widgets
description: A small operator for trying refit. Version 3 drops a field.
version: 3.0.0
appVersion: "3.0.0"
