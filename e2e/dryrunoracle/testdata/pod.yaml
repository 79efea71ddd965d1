object:
  containers:
    - name: main
      image: "web:1"
      ports: [{name: http, containerPort: 8080}]
      env: [{name: MODE, value: fast}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      readinessProbe: {httpGet: {port: http}}
      resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}
      volumeMounts: [{name: config, mountPath: /config}]
  volumes: [{name: config, configMap: {name: web}}]
edits:
  - {containers: null}
  - {containers/0/image: "web:2"}
  - {containers/0/image: null}
  - {containers/0/name: Main}
  - {containers/0/imagePullPolicy: IfNotPresent, dnsPolicy: ClusterFirst, terminationGracePeriodSeconds: 30, securityContext: {}}
  - {containers/0/imagePullPolicy: Sometimes}
  - {containers/0/args: [--port, 80]}
  - {containers/0/resource: {}}
  - {containers/-: {name: side, image: side}}
  - {containers/-: {name: main, image: side}}
  - {initContainers: [{name: main, image: side}]}
  - {initContainers: [{name: init, image: side, readinessProbe: {tcpSocket: {port: 80}}}]}
  - {containers/0/ports/0/containerPort: 70000}
  - {containers/0/ports/0/protocol: TCP}
  - {containers/0/ports/0/name: a-name-that-is-too-long}
  - {containers/0/ports/-: {name: http, containerPort: 9090}}
  - {containers/0/env/0/value: 1}
  - {containers/0/env/0/name: "A B"}
  - {containers/0/env/0/value: null, containers/0/env/0/valueFrom: {secretKeyRef: {name: web, key: mode}}}
  - {containers/0/env/0/valueFrom: {secretKeyRef: {name: web, key: mode}}}
  - {containers/0/env/-: {name: KEY, valueFrom: {secretKeyRef: {name: "", key: mode}}}}
  - {containers/0/env/-: {name: MODE, value: slow}}
  - {containers/0/env/1/valueFrom/fieldRef/apiVersion: v1}
  - {containers/0/readinessProbe: null}
  - {containers/0/readinessProbe: {periodSeconds: 5}}
  - {containers/0/readinessProbe: {tcpSocket: {port: 8080}}}
  - {containers/0/readinessProbe/exec: {command: ["true"]}}
  - {containers/0/readinessProbe/httpGet/port: "8080"}
  - {containers/0/readinessProbe/httpGet/path: /, containers/0/readinessProbe/timeoutSeconds: 1}
  - {containers/0/livenessProbe: {tcpSocket: {port: 8080}, successThreshold: 2}}
  - {containers/0/resources/limits/cpu: 0.5}
  - {containers/0/resources/limits/cpu: 50m}
  - {containers/0/resources/limits/memory: 1GB}
  - {containers/0/resources/limits/gpu: 1}
  - {containers/0/securityContext: {privileged: true, allowPrivilegeEscalation: false}}
  - {containers/0/volumeMounts/0/subPath: /etc}
  - {containers/0/volumeMounts/-: {name: missing, mountPath: /missing}}
  - {containers/0/volumeMounts/-: {name: config, mountPath: /config}}
  - {volumes: null}
  - {volumes/0/configMap/defaultMode: 420}
  - {volumes/0/configMap/defaultMode: 644}
  - {volumes/0/configMap: null, volumes/0/secret: {secretName: web}}
  - {volumes/0/emptyDir: {}}
  - {volumes/-: {name: scratch}}
  - {volumes/-: {name: certs, secret: {secretName: ""}}}
  - {volumes/-: {name: not.a.label, emptyDir: {}}}
  - {serviceAccountName: web}
  - {serviceAccountName: Web}
  - {dnsPolicy: None}
  - {hostNetwork: true}
  - {nodeSelector/zone: "not a value"}
  - {tolerations: [{operator: Exists}]}
  - {tolerations: [{key: spot, operator: Exists, value: "true"}]}
  - {tolerations: [{key: spot, effect: NoSchedul}]}
  - {topologySpreadConstraints: [{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}
