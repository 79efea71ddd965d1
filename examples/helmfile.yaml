helmBinary: refit
releases:
  - name: widgets
    namespace: default
    chart: ./widgets-1
