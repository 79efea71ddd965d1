apiVersion: v2
name: widgets
version: 1.2.3
appVersion: v4.5.6
