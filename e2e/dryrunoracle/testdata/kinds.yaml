# Each document has an object, and edits to it. An edit sets the values at some paths, where null removes and "-" appends.
# pod is the path of the object's pod spec, which also takes the edits of pod.yaml. NAME is replaced in each case.
object:
  apiVersion: apps/v1
  kind: Deployment
  spec: {replicas: 0, selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME, tier: web}}}}
pod: spec/template/spec
edits:
  - {spec/selector/matchLabels/tier: web}
  - {spec/selector/matchLabels/app: other}
  - {spec/selector/matchLabels/app: other, spec/template/metadata/labels/app: other}
  - {spec/selector: null}
  - {spec/template/metadata/labels/app: other}
  - {spec/template/metadata/labels/tier: "not a value"}
  - {spec/template/metadata/annotations/checksum: abc}
  - {spec/replicas: -1}
  - {spec/replicas: "0"}
  - {spec/replica: 2}
  - {spec/strategy: {type: Recreate}}
  - {spec/strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}
  - {spec/strategy: {type: Sideways}}
  - {spec/strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}
  - {spec/strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}
  - {spec/strategy: {rollingUpdate: {maxSurge: "1"}}}
  - {spec/revisionHistoryLimit: 10, spec/progressDeadlineSeconds: 600}
  - {spec/minReadySeconds: 700}
  - {spec/template/spec/restartPolicy: Never}
  - {spec/template/spec/activeDeadlineSeconds: 5}
---
object:
  apiVersion: apps/v1
  kind: DaemonSet
  spec: {selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME, tier: web}}, spec: {nodeSelector: {no-node: has-this}, containers: [{name: main, image: "web:1"}]}}}
edits:
  - {spec/selector/matchLabels/tier: web}
  - {spec/selector/matchExpressions: [{key: tier, operator: Exists}]}
  - {spec/updateStrategy: {type: OnDelete}}
  - {spec/updateStrategy: {rollingUpdate: {maxUnavailable: 1}}}
  - {spec/updateStrategy: {rollingUpdate: {maxSurge: 1}}}
  - {spec/updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
  - {spec/template/spec/containers/0/image: null}
---
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  spec: {replicas: 0, selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME, tier: web}}, spec: {containers: [{name: main, image: "web:1"}]}}}
edits:
  - {spec/selector/matchLabels/tier: web}
---
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    replicas: 0
    serviceName: db
    selector: {matchLabels: {app: NAME}}
    template:
      metadata: {labels: {app: NAME, tier: db}}
      spec: {containers: [{name: main, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]}
    volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
edits:
  - {spec/selector/matchLabels/tier: db}
  - {spec/serviceName: other}
  - {spec/podManagementPolicy: Parallel}
  - {spec/podManagementPolicy: OrderedReady}
  - {spec/revisionHistoryLimit: 3}
  - {spec/minReadySeconds: 3}
  - {spec/updateStrategy: {type: OnDelete}}
  - {spec/updateStrategy: {type: RollingUpdate}}
  - {spec/template/spec/containers/0/image: "db:2"}
  - {spec/template/spec/containers/0/image: null}
  - {spec/template/spec/containers/0/volumeMounts/0/name: other}
  - {spec/volumeClaimTemplates/0/metadata/name: store, spec/template/spec/containers/0/volumeMounts/0/name: store}
  - {spec/volumeClaimTemplates/0/metadata/labels/chart: db-2}
  - {spec/volumeClaimTemplates/0/metadata/annotations: {}}
  - {spec/volumeClaimTemplates/0/apiVersion: v1, spec/volumeClaimTemplates/0/kind: PersistentVolumeClaim}
  - {spec/volumeClaimTemplates/0/spec/volumeMode: Filesystem}
  - {spec/volumeClaimTemplates/0/spec/storageClassName: fast}
  - {spec/volumeClaimTemplates/0/spec/resources/requests/storage: 2Gi}
  - {spec/volumeClaimTemplates/0/spec/resources/requests/storage: 1024Mi}
  - {metadata/name: NAME.dotted}
---
object:
  apiVersion: batch/v1
  kind: Job
  spec: {parallelism: 0, completions: 1, template: {spec: {restartPolicy: Never}}}
pod: spec/template/spec
edits:
  - {spec/completions: 2}
  - {spec/completionMode: Indexed}
  - {spec/completionMode: NonIndexed}
  - {spec/backoffLimit: 1}
  - {spec/backoffLimit: -1}
  - {spec/ttlSecondsAfterFinished: 600}
  - {spec/suspend: true}
  - {spec/template/metadata/labels/version: "2"}
  - {spec/template/spec/restartPolicy: null}
  - {spec/selector: {matchLabels: {app: NAME}}, spec/template/metadata/labels/app: NAME, spec/manualSelector: true}
  - {spec/selector: {matchLabels: {app: NAME}}, spec/template/metadata/labels/app: NAME}
  - {metadata/name: NAME-is-longer-than-the-sixty-three-characters-that-a-label-can-have}
---
object:
  apiVersion: batch/v1
  kind: Job
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: "task:1"}]}}}
edits:
  - {spec/template/spec/nodeSelector/zone: a}
  - {spec/template/metadata/annotations/note: a}
  - {spec/template/spec/containers/0/image: "task:2"}
---
object:
  apiVersion: batch/v1
  kind: CronJob
  spec: {schedule: "0 3 * * *", suspend: true, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "task:1"}]}}}}}
edits:
  - {spec/schedule: "@hourly"}
  - {spec/schedule: "0 3 * *"}
  - {spec/concurrencyPolicy: Allow}
  - {spec/concurrencyPolicy: Never}
  - {spec/jobTemplate/spec/template/spec/containers/0/image: "task:2"}
  - {spec/jobTemplate/spec/template/spec/restartPolicy: null}
  - {metadata/name: NAME-is-longer-than-the-fifty-two-characters-of-a-cron}
---
object:
  apiVersion: v1
  kind: Pod
  spec: {nodeSelector: {no-node: has-this}, volumes: [{name: tmp, emptyDir: {}}], containers: [{name: main, image: "web:1", volumeMounts: [{name: tmp, mountPath: /tmp}], resources: {limits: {cpu: 1}}}]}
edits:
  - {spec/containers/0/image: "web:2"}
  - {spec/containers/0/args: [--fast]}
  - {spec/restartPolicy: Always}
  - {spec/restartPolicy: Never}
---
object:
  apiVersion: v1
  kind: Service
  spec: {selector: {app: web}, ports: [{name: http, port: 80}]}
edits:
  - {spec/clusterIP: None}
  - {spec/clusterIP: ""}
  - {spec/clusterIP: nonsense}
  - {spec/clusterIP: None, spec/ports: null}
  - {spec/clusterIP: None, spec/type: LoadBalancer}
  - {spec/type: ClusterIP, spec/sessionAffinity: None}
  - {spec/type: NodePort}
  - {spec/type: LoadBalancer}
  - {spec/type: LoadBalancer, spec/externalTrafficPolicy: Local}
  - {spec/type: LoadBalancer, spec/loadBalancerClass: example.com/one}
  - {spec/type: ExternalName, spec/externalName: db.example.com}
  - {spec/type: ExternalName}
  - {spec/type: Headless}
  - {spec/sessionAffinity: ClientIP}
  - {spec/externalTrafficPolicy: Local}
  - {spec/loadBalancerSourceRanges: [10.0.0.0/8]}
  - {spec/ports: null}
  - {spec/ports/0/port: 81}
  - {spec/ports/0/port: 70000}
  - {spec/ports/0/port: "80"}
  - {spec/ports/0/targetPort: 80, spec/ports/0/protocol: TCP}
  - {spec/ports/0/targetPort: web}
  - {spec/ports/0/targetPort: "8080"}
  - {spec/ports/0/protocol: HTTP}
  - {spec/ports/0/nodePort: 30080}
  - {spec/ports/-: {name: metrics, port: 90}}
  - {spec/ports/-: {port: 90}}
  - {spec/ports/-: {name: http, port: 90}}
  - {spec/ports/-: {name: again, port: 80}}
  - {spec/selector/app: "not a value"}
  - {metadata/name: 1-NAME}
---
object: {apiVersion: v1, kind: ConfigMap, data: {a: one}}
edits:
  - {data/a: two}
  - {data/a: 2}
  - {data/b c: two}
  - {data: null}
  - {immutable: true}
  - {metadata/name: NAME_UPPER}
  - {metadata/labels/app: web}
  - {metadata/labels/app: "not a value"}
  - {metadata/labels/app: a-value-that-is-longer-than-the-sixty-three-characters-of-a-label}
  - {metadata/labels/not a key: web}
  - {metadata/annotations/not a key: web}
  - {metadata/annotations/large: LARGE}
  - {metadata/label: {app: web}}
  - {data/b: LARGE, data/c: LARGE, data/d: LARGE, data/e: LARGE}
---
object: {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: one}}
edits:
  - {data/a: two}
  - {binaryData/b: dHdv}
  - {immutable: false}
  - {immutable: null}
  - {metadata/labels/app: web}
---
object: {apiVersion: v1, kind: Secret, data: {a: b25l}}
edits:
  - {data/a: dHdv}
  - {type: Opaque}
  - {type: example.com/own}
  - {type: kubernetes.io/tls}
  - {type: kubernetes.io/tls, data/tls.crt: "", data/tls.key: ""}
  - {type: kubernetes.io/dockerconfigjson, data/.dockerconfigjson: e30=}
  - {type: kubernetes.io/dockerconfigjson, data/.dockerconfigjson: b25l}
  - {type: kubernetes.io/service-account-token}
  - {immutable: true}
  - {immutable: true, data/a: dHdv}
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
edits:
  - {spec/resources/requests/storage: 1Gi}
  - {spec/resources/requests/storage: 3Gi}
  - {spec/resources/requests/storage: 2048Mi}
  - {spec/resources: null}
  - {spec/accessModes: [ReadWriteMany]}
  - {spec/accessModes: [Everyone]}
  - {spec/volumeMode: Filesystem}
  - {spec/volumeMode: Block}
  - {spec/storageClassName: other}
  - {spec/selector: {matchLabels: {disk: fast}}}
  - {spec/dataSource: {kind: PersistentVolumeClaim, name: other}}
  - {metadata/labels/app: web}
---
object:
  apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: by-hand, hostPath: {path: /data}}
edits:
  - {spec/hostPath/path: /other}
  - {spec/hostPath/type: ""}
  - {spec/hostPath: null}
  - {spec/hostPath: null, spec/csi: {driver: example.com, volumeHandle: one}}
  - {spec/capacity/storage: 2Gi}
  - {spec/volumeMode: Block}
  - {spec/persistentVolumeReclaimPolicy: Retain}
  - {spec/nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}}
---
object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disk}
edits:
  - {provisioner: example.com/other}
  - {provisioner: null}
  - {parameters/type: ssd}
  - {reclaimPolicy: Delete, volumeBindingMode: Immediate}
  - {reclaimPolicy: Retain}
  - {reclaimPolicy: Recycle}
  - {volumeBindingMode: WaitForFirstConsumer}
  - {allowVolumeExpansion: true}
---
object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
edits:
  - {spec/attachRequired: true, spec/volumeLifecycleModes: [Persistent]}
  - {spec/attachRequired: false}
  - {spec/volumeLifecycleModes: [Ephemeral]}
  - {spec/podInfoOnMount: true}
  - {spec/fsGroupPolicy: File}
  - {spec/storageCapacity: true}
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: one}
  subjects: [{kind: ServiceAccount, name: web}]
edits:
  - {roleRef/name: two}
  - {roleRef/kind: ClusterRole}
  - {roleRef/kind: Group}
  - {roleRef/apiGroup: ""}
  - {subjects/-: {kind: User, name: ada}}
  - {subjects/0/kind: serviceaccount}
  - {subjects/0/apiGroup: rbac.authorization.k8s.io}
  - {metadata/name: "system:NAME"}
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: one}
  subjects: [{kind: ServiceAccount, name: web, namespace: default}, {kind: Group, name: staff}]
edits:
  - {roleRef/name: two}
  - {roleRef/kind: Role}
  - {subjects/0/namespace: null}
  - {subjects/1/apiGroup: rbac.authorization.k8s.io}
---
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
edits:
  - {rules/0/verbs/-: list}
  - {rules/0/verbs: []}
  - {rules/0/apiGroups: null}
  - {rules/-: {nonResourceURLs: [/metrics], verbs: [get]}}
  - {rules: []}
---
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
edits:
  - {rules/-: {nonResourceURLs: [/metrics], verbs: [get]}}
  - {rules/0/nonResourceURLs: [/metrics]}
---
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec: {rules: [{host: shop.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
edits:
  - {spec/rules/0/host: "*.example.com"}
  - {spec/rules/0/host: "${domain}"}
  - {spec/rules/0/http/paths/0/pathType: null}
  - {spec/rules/0/http/paths/0/path: shop}
  - {spec/rules/0/http/paths/0/backend: {serviceName: web, servicePort: 80}}
  - {spec/rules/0/http/paths/0/backend/service/port/name: http}
  - {spec/rules: null}
---
object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/one}}
edits:
  - {spec/controller: example.com/two}
  - {spec/controller: one}
  - {spec/parameters: {kind: Settings, name: one}}
---
object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}
edits:
  - {spec/policyTypes: [Ingress]}
  - {spec/policyTypes: [Sideways]}
  - {spec/egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}
  - {spec/egress: [{to: [{ipBlock: {cidr: 10.0.0.0}}]}]}
  - {spec/egress: [{to: [{}]}]}
  - {spec/ingress/0/ports/0/protocol: TCP}
  - {spec/ingress/0/ports/0/port: "80"}
---
object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [], ports: [{port: 80}]}
edits:
  - {addressType: IPv6}
  - {ports/0/protocol: TCP}
---
object: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: NAME}}}}
edits:
  - {spec/maxUnavailable: 1}
  - {spec/maxUnavailable: 50%, spec/minAvailable: null}
  - {spec/minAvailable: "1"}
  - {spec/selector/matchLabels/app: other}
---
object: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}}}
edits:
  - {spec/minReplicas: 1}
  - {spec/minReplicas: 4}
  - {spec/behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
  - {spec/scaleTargetRef/name: ""}
---
object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 1000}}}
edits:
  - {spec/scopes: [BestEffort]}
  - {spec/hard/pods: 1k}
---
object: {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Ti}}]}}
edits:
  - {spec/limits/0/max/storage: 1024Gi}
---
object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 10}
edits:
  - {value: 20}
  - {value: 2000000000}
  - {preemptionPolicy: PreemptLowerPriority}
  - {preemptionPolicy: Never}
  - {description: Important.}
---
object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: one}
edits:
  - {handler: two}
---
object: {apiVersion: v1, kind: Namespace}
edits:
  - {metadata/labels/team: shop}
  - {metadata/name: NAME.dotted}
---
object: {apiVersion: v1, kind: ServiceAccount}
edits:
  - {automountServiceAccountToken: false}
  - {automountServiceAccountToken: "false"}
---
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  webhooks:
    - name: none.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {name: webhook, namespace: default}}
      rules: [{apiGroups: [nothing.example.com], apiVersions: [v1], resources: [nothings], operations: [CREATE]}]
edits:
  - {webhooks/0/failurePolicy: Fail, webhooks/0/timeoutSeconds: 10, webhooks/0/rules/0/scope: "*"}
  - {webhooks/0/failurePolicy: Ignore}
  - {webhooks/0/timeoutSeconds: 60}
  - {webhooks/0/sideEffects: null}
  - {webhooks/0/admissionReviewVersions: null}
  - {webhooks/0/name: short}
  - {webhooks/0/clientConfig: {}}
  - {webhooks/0/rules/0/operations: []}
---
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: gadgets.NAME.example.com}
  spec:
    group: NAME.example.com
    scope: Namespaced
    names: {kind: Gadget, plural: gadgets}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]
edits:
  - {spec/scope: Cluster}
  - {spec/names/kind: Gizmo}
  - {spec/names/plural: gizmos}
  - {spec/names/singular: gadget, spec/conversion: {strategy: None}}
  - {spec/versions/0/name: v2}
  - {spec/versions/0/storage: false}
  - {spec/versions/0/schema: null}
  - {spec/versions/0/schema/openAPIV3Schema/properties/size/type: null}
  - {spec/versions/0/schema/openAPIV3Schema/properties/size/default: big}
  - {spec/versions/0/schema/openAPIV3Schema/properties/size/maximum: 5}
  - {spec/versions/0/served: "yes"}
  - {metadata/annotations/large: LARGE}
---
object: {apiVersion: example.com/v1, kind: Widget, spec: {size: 3, shape: round, parts: [{name: a}]}}
edits:
  - {spec/size: 4}
  - {spec/size: 2}
  - {spec/size: 11}
  - {spec/size: big}
  - {spec/size: null}
  - {spec/shape: square}
  - {spec/colour: red}
  - {spec/colour: green}
  - {spec/color: blue}
  - {spec/parts/0/count: 1}
  - {spec/parts/-: {name: b}}
  - {spec/parts/-: {name: a}}
  - {status/phase: Ready}
  - {metadata/labels/app: "not a value"}
  - {metadata/name: NAME_UPPER}
