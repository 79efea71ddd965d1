apiVersion: v2
name: widgets
description: A small operator for trying refit. Version 2 adds a field and changes a selector.
version: 2.0.0
appVersion: "2.0.0"
