apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {phase: {type: string}}}
            spec:
              type: object
              required: [size]
              properties:
                size: {type: integer, maximum: 10, x-kubernetes-validations: [{rule: self >= oldSelf, message: may only grow}]}
                shape: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                colour: {type: string, default: red, enum: [red, blue]}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, count: {type: integer, default: 1}}}
