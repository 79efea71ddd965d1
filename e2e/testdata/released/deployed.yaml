apiVersion: v1
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: deployed
    creationTimestamp: "2026-12-26T21:02:46Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: helm
      operation: Apply
      time: "2026-12-26T21:02:46Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-26T21:02:47Z"
    name: gadgets.deployed.test
    resourceVersion: "213"
    uid: 4f653b8c-9c39-47d7-b771-fe4964b93434
  spec:
    conversion:
      strategy: None
    group: deployed.test
    names:
      kind: Gadget
      listKind: GadgetList
      plural: gadgets
      singular: gadget
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
      served: true
      storage: true
  status:
    acceptedNames:
      kind: Gadget
      listKind: GadgetList
      plural: gadgets
      singular: gadget
    conditions:
    - lastTransitionTime: "2026-12-26T21:02:47Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:47Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: deployed
    creationTimestamp: "2026-12-26T21:02:46Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.sh/resource-policy: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:group: {}
          f:names:
            f:kind: {}
            f:plural: {}
          f:scope: {}
          f:versions: {}
      manager: helm
      operation: Apply
      time: "2026-12-26T21:02:46Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-26T21:02:47Z"
    name: widgets.deployed.test
    resourceVersion: "211"
    uid: c2749d16-9dc6-4a52-9ac8-61ec2b9a82fc
  spec:
    conversion:
      strategy: None
    group: deployed.test
    names:
      kind: Widget
      listKind: WidgetList
      plural: widgets
      singular: widget
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
  status:
    acceptedNames:
      kind: Widget
      listKind: WidgetList
      plural: widgets
      singular: widget
    conditions:
    - lastTransitionTime: "2026-12-26T21:02:46Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:47Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWFhYUGl1TkwrS3k2OXR5YXh6Y0Fzdm91WllFaElXTWpFeGw2bXBtUkoyQUpaY2xreUJDaisrMXN5SDRIZDVNek96VGxWWE9CMnEvdnBwei9jMmdFT2N3SmNJQXBnQXNybkFyZzdNS2VsVkQ4eEtaallFQXhjNEZoT3UyRTdEYWY5M2JGZHkzRy90RzlhMXRlTzllV3IwNHlCQ1JqOHpRT1lTRlRTUWxIQmdRc0dYQ3JJbUlGRVhqQ2lDRENCVkZCVkVyaEFWZ1VwSmNFRWc3MEpVQVpMcFRIbVJFRU1GZFQvenpHUUVpcFJBaE9zU0NrUHB1MGI2OFlDSm9BRkRjN0NsYU1sbkFzRk5RS3BqWlJrVGxWaitZZThTYW5LcXVTR2l0dVNJRkhxZUhZek1CZGxEdFVNdUxZNUF5VlpVVzNyK0VnUCtHZkFWV1ZGekJtQUJTeTE3bCs3R1VoTFVSVXo0R29wSlcrS2NIMVMzbWhYVk15QU9RTkx5bkd0MGEya0V2bUVTRkdWaUh3amM4cXBSbGhyNlRCcnJSVGlsQ2g1Y3lMOFJoR3BabUQvWXcvMmV4TXdnWmJBNVJWakpsQWtMeGhVUkdvc0o2TE93dHNUWlRjYm1ET2RscHBSRUUyOUlzaUREWExZS2xtSU5KcDZhN1RwT0Uvam9vUmhhem1pM24wODlXVFNaQ29PVzFZM3R4bjJlOHRvT3NsRzFQdWE1RDBWZnhjcGRnSTZIeGRiNUFlTFVTclNRZitaSlg2d3dINW5VK3VGUFN0eXNxY29mR0JKLzZrOTZLc005ZS9hZ3o1bUViYzdYWHFYWWo5UXlIL0xzUC9hMXMrRHJxZmk2U1NML1o0VmZSY3BjZDZ5S0E4azJ1ci92VFg2ZHZRN3RSNEgzVHZ0Y3gySHRlMUY0clNzS0dSVlBIM1lqcWlYRUtlVkplRnJlK0RiR1F5L3lJSFBWQlJpTnFKM05HbDZET1U5SzJrTzJxUXAweUdMczZRZk1MVFJObEE2bjFwMEhtaU1saHFPaXd6NUxOUjJZZGlwUnRTNzVPcGI0clJ5R09MbmFIcjNtSVNCRllXVERQdjNHbE1WaFRZYlVXOGJUeWNXREZzY2JleXZaSE5YQlhsUDRqRFlEdmtraXpkZVI4ZHpFVFBEZVNCSDFDdVNQRjdOeDBJTlg2ekhmK1F0MS95bUs3eTRmNFFPcStKdkluM0pPL1N6ZkVHL3M0S2JkUnFGclNwcGFveHNsZkNhT3hHSGIyckluOFhReVZhSkk5dUR2cmRDemJIQ1U0K2p2TGVNWDlZcDlBT1p2TFMyc05zUmlkTXBoK0ZFNTl1S1greDE0cndWVVhQWkh2ajFlWVdhd1NKeUFoYjd3VkxIaHBvZWk3YmljZEQxckRpMDE0bmZzK0x2K3ZrcWg1dDQrbXhGMHdmcjFlOUlHRDYzUnRRYnhkT1lJYnBPSTZkVFliOVhKSnFEclVqRDVwbGZwZk0rN0hwRkV2YTRqblhBSnhseVpQdnA1YUV6blZxUHdBUzV3SXJXSGZMaC9HbzZYOXFkZGpzR2UvT0RWbHJUUTFQK3NwT0tlSnBaY2RpcUt3VnRXdVdvLzFUQjhJK3JMSTJid1JiN0hmV2FCOXVrR1d3aUo3aVB3N2hJY21icGM1OWxFRHRzR1R1QmhUYXQ1YkZEV2R4dFdacTFxMDcwOFNacEJ1c1I5ZjZocDdzTU9jOHI1TCsyQi9lNlE0SXQ4bnVMT0J6cjdOU01IcnBORlVrK2JnOTZ1SWg5ekhCM25TTC96VVo1VDFkbUU0WVRIazhuMi9sWWQzN01FSDh1RXFlMXJmMTNyZlNNZVhGL3lqSkRQR1k2ZnR4L3NHTjlybnVYb3Vaa2hmSkQxcTdsQVVYdi9PaU8vb3AwMWZZUC95OG13QUw2Z1RwMFRtY2RoeTN2OVo2RlQvYUZ2RGxwMWZINkhRcnpZS0ZqSVYyN3hPRURRM21MWVQvWURxZWVycjRhNDNBYVZOQnByYkR6UmNVNVk0ay8wVDR0eEFPbS9mNU9OZjB3d1FxeVNzL293OUNXS0NNNXZINTZ0MlpabHQyb2Y5OHR5NjEvK29zNnAreDZ5cU1TeTl2VHArSi9XNVd4MC92dlYrVTl6ajZvU2g1OVZwV1gzNE4rOURiczZwbjg0TVRodUQzb1R6WTRmSldEL3JPVk5CK3kyTkU2WjludlYxZmY3c3lEMzY2U2Y2MXJBaVQ0bktaNnIxRXdCYTY5TjBFT09aMFRxWUFMR28zR2pQK2Y4Vkp2R2E1eDJnSnVQMWtNWnZ4OWUzS05sVDNqZW1GeGpXN3Q1QWtXTTM1YXgxeGpwOHZQTlNSUml2SlVOdXo5akIvZk1MSWl6RFgwbXJtZjhWK0R1QnlwMXhnKzJxUnVMNEI5dGthOTQ1eHh3N2pZQU90bnc4Z0l5MjlrZGxzZWp6WUt3U2phdU1hU2tFS3JISUk3QWJ0ZXdMZ3NDS29OMVN1ZmEvenR0V0ZJSkFyaUdzOHdKN0tBaU9DVFNla2F1d1Awc0RadEdnV3JTc2pPcnZaYTg3alZIc0EyamxoMDFCcTZKT1dLWU5mUUcraFJva1FKVTNJbHFwSlRhTnJsWWNsMmpkMit0cThCNmxuakdqdFJFSDczNXlCb3Zwd2thcU9oaTJSQmtES050OGF5U2tqSmlTS3lVWlNrOXQ2bytKS0xOVy9NS1dGWUhoeHIwNzlPOVgrb04xZ1U4aUszMzJwU2M4TFZCMVczSnNuK0lnK1NNSUtVS0YxamwwT0ZzaUZNQ05QeHdxSTRLTmR4bjJBY2krRENLdnY0Z0dIVUxvd2RFbHhCeWtrcFhlT3ZJNFljVW00YU5LK3BuNTF2SmE1ZGIrZ3pEa3lRQ2JHOG10VmFBTXo2SGdCYzhDQVNZSUlDcXV6aVZ2TVpXWHFHdkhmMkpYR0pEdm1DdVFlUmZFQ1pkbTFldFlLeE83V0JmdWNhaFpDcVVSVnBDVEV4enkyaTN6VXcwZGUxYzVmVU1sa2hSUFI5VFhOMVRzWGZPRDd5VnhLcFlLbitQSjUvSml0U21zYS9ZRlZCdVR3eUNreEFWb1FyVFNpNHhBcCtIQyttWmNYMUpDd3lLRFhaZWo0ZWdQK3NnZFA2dTFubjRCMDgrRkYvbDA5WFJ0dXNVMVYzTFhEQithcXJMNVlGMi96TWljcUV6cDJVRU96L1B3QUEvLy8ydGo2aVZ3OEFBQT09
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:46Z"
    labels:
      modifiedAt: "1798318971"
      name: op
      owner: helm
      status: superseded
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: refit
      operation: Update
      time: "2026-12-26T21:02:51Z"
    name: sh.helm.release.v1.op.v1
    namespace: deployed
    resourceVersion: "272"
    uid: 309ab3bf-dd89-49c5-94c3-4dced14f5630
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWFhYT2lTdlAvS3RUOGI5SEFHTnlGdStCR05ESHh4R3hBT0c1dERjTUlFNGVCWWdhTlduNzNmdzIrUk04bXo1NjllWjRxTDZUcDZmNzFyMS9vMlFLT2NnSWNVSlJBQjVUUEMrQnN3WnhXUXY1TVNNbUtOVW1BQTZBQnV5MFR0bUQzT3pRZEF6clgzYlpsZkxHTjZ5K3dFd0VkTVBTN0EzYmJNdXd1dkw2MnY2b0RDUkc0b3FXa0JRY09lQ25UQ2lWRXcwVmVNaUlKMElHUVNOWUNPT0JrZGFjRG5LRktLb1E1a1NoQkVxbi9wd2hJaFdSUkFSMHNTU1gyaHMyMjBUYUFEbEJKL1pOd0NaV0U4MElpNVY4b0l4V1pVOWxhZkJYdGxNcXNqdHUwdUtvSUxpb1Z6WFlHNWtXVkl6a0RqcW5QUUVXV1ZObWFBUWZxTTRCS1ZLbFhmMjluSUsyS3Vwd0JSMGtwZVpPRUswWFJWcFpwTVFQNkRDd29UeHFOWGkxa2tVK0lLT29LazI5a1RqbFZnQm90RlZXamxhSWtKVkswanp5MEpSRnlCblkvZG1DMzB3RXI4QUk0dkdaTUI1TGtKVU9TQ0lYbHlNdEplSFZrcUwxR09WTTVhQWdFNGRRdC9keGZZOGlXOFd1UmhsTjNoZGMyZkhncUt4UllpekYxYjZPcEsrSU9rMUZnR2IzY1pJblhYNFRUU1RhbTdwYzQ3OHZvZTVFbTBLZnpwM0tEUGY5MW5CYnBjUERJWXM5L1RUeDczZWdGZlNPRTJVTVkzTEY0OE5BZERtU0dCemZkNFNCaElUZnRIcjFKRTgrWDJIdkxFdStscTU2SFBWZEcwMGtXZVgwai9GNmtCTDVsWWU0THZGSC8reXY4N2VCM2F0d1BlemZLNXlvS0d0dXZNYlNNTUdCMU5MM2JqS2tiRTJobGNmRFNIWHBtaG9Kck1mU1lESU9FamVrTmpUc3V3M25maUR2REx1bUlkTVNpTEI3NERLK1ZEWnpPcHdhZCt3cWpJVWRQWllZOUZpaTdLTERyTVhYUHVmb1dReXRIUWZJWVRtL3U0OEEzd21DU0pkNnR3bFNIZ2NuRzFOMUUwNG1CQW92anRmbUZyRzlxUCsrTEpQQTNJejdKb3JWcnEzak9ZbVpKN29zeGRjczRqNWJ6cDBLT25vMzdYL0tXSzM3VFpmSjZlNDhncTZOdlJmcWMyL1N6ZkNIUFhxTDFLZzBEcTQ0N0NpTmJ4cnpocm9pQ056bmlqOFVJWnNzWWl1NXc0QzV4NTBrbVU1Zmp2TCtJbmxjcDhud1JQMXNiMUxPTEdOclZLSmlvZkJ2UnM3bUs0VnNaZGhiZG9kZWNsN2pqdjRiUVo1SG5MMVJzdU9PeWNGUGNEM3V1RVFYbUt2YjZSdlJkUFYva2NCMU5INDF3ZW1lOGVMWkF3YU0xcHU0NG1rWU0wMVVhUXJ0T3ZINFpLdzQyUlJwMFR2eEtsZmRSenkzam9NOVZyRU0reVRBVTNZZm5PM3M2TmU2QkR2SWlrYlRwa0YrSFZiZHRkZUIxMSs1Mkk3RFRQMmlsRmQwMzVXODdxWXltbVJFRlZsTXBlRzFWNDhGRGpZS3ZGMWw2NnZpYnhMUGxTKzV2NG82L0RxRi9Hd1ZSR2VmTVVPYyt5MkFDMlNLQ3ZvSFgxdUxRb1N6cVdZWmk3YUlUdldRZGQvelZtTHEvNktrdXcvQnhpYjJYN3ZCV2RZaS93VjcvTlFxZVZIWWFSdmZkSnNzNGYrb08rMGtaZVFsTGVxc1VlMjhtenZ1cU1qc29tUEJvT3RuTW4xVG5Sd3p6eHpLRzFxYngzelBTRStiWDIyT1dHZVlSVS9Fbmd6c3pVdWQ2TnludVRKWTQzMmZ0VXU1VC9NNlA2dWd2V0ZYdFlQLy9iQUs4SXMrWCs4NnhWMUZndVMrM0xIZ3d6K1NkaWRYRTY5a1U1ZjZyaW9YMHpDb0o3aGpPTFpaNC9tWTBkVlgxTlJoSFU3OUcwRm9tOEZwR09XT3hOMUUrRGN4OXB2eitTVFg5ME1FU3NWck42UDNRRmpnak9icDhlcmRtR0liWmFuN2ZEY05wZnVyek9hZnNjc3JqS2hGWHgwL0YvN1lxSTlqLzcxZmxiWko5VUpVOC9Ld3F6NzhIZy9CdDFGTXorUTVHd1ZOM09KaXNrK0JGREFlUFJ0eTV5eUtvZEU2eVA2K3VnV25QL1QrdWtuK3Rxd05jOERsTjFSb2pVUW9jdU5OQmpqaWRFeUdCQTFxdDFvei9uL2JjYkJtT2R0d0NyajVaREdiOGZWbHl0S1U1NDJwaGNiUmU0K1FCbFROKzNMNGNiYXZLejlFRWtaTHlWTFRnYnNZUGJ4aFpFdVpvYXFmY3pmanZRWnlQMUVzTUgyMVNWMmZBUGx1ajNuSE91S2FkTFh6TnM2WmxoT1Z0a1YxVmg2T3RzbUFVcngxdFFVaXBWUGJCSFlGZExtQmNsQVEzaHBxVno5SCs4VnJUQkM1SzRtaVBLQ2VpUkpna1I1UEMwYlo3NkVGald0ZEtWbGVJblZ6dGxPWmhpZDJEYlIyd3FLZ1ZkRUdxSlVrY1RWWTFPVWhrVWFHVVhJanErQmlhY3JuZnFCMXR1MnZzSzRCcTFqamF0aWdKdi9scjZIZWVqeEs1VnRDTCtKVmdxV3R2clVVZGs0b1RTVVNyckVqanZWWHpCUzlXdkRXbmhDVmk3MWlaL24ycS8wTzlvYklVWjduOTFwQ2FFeTQvcUxvVmlYZG5lUkNFRVN5THl0RzJPWkk0RzZHWU1CVXZLc3U5Y2hQM0VjYWhDTTZzc284UGFGcmpRdHZpZ2t0RU9hbUVvLzE5d0pBanluV041ZzMxczlNbHhJSE5oajdqUUFkWlVTd3VaclVTQUwyNUJ3QUgzQlV4MEVHSlpIWjJpZm1NTERWRDNqdjduTGhZaFh6RzNGMFJmMENaY3ExZnRJSzJQYmFCZXVkb1pTRmtxOTdmeC9SVGk2aDNyWVNvdTltcFN4cVpxREVtSkNHSjR1cVVpbjl3Zk9DdklrS2lTdjUxT1A5SWxxVFN0WC9CcWtSaTRaajdPNDhPeUpKd3FRZ0Y1MWpCajhNdHRLcTVtb1NOSzVMOFJJcW9YeWFvWmJUTmE4czBvUUdoK3A0ZUw1NmY2cHR0K05Xd3I3OTJqYTdTTHpNa1ZDcWZqK0dyTWJ6bjUyZkREMjArejAycTN6a0NQNXJQLy9FaUN2V21JcHJoY0g3UlZkZlZrcTEvNWtSbWhTb1JJUkRZL1g4QUFBRC8vNlNsNUN5ckR3QUE=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:50Z"
    labels:
      modifiedAt: "1798318971"
      name: op
      owner: helm
      status: deployed
      version: "2"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: refit
      operation: Update
      time: "2026-12-26T21:02:51Z"
    name: sh.helm.release.v1.op.v2
    namespace: deployed
    resourceVersion: "271"
    uid: 51f7fb84-a003-405c-9f8a-94927f37cca5
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: deployed
    creationTimestamp: "2026-12-26T21:02:50Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:level: {}
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
      manager: helm
      operation: Apply
      time: "2026-12-26T21:02:50Z"
    name: settings-2
    namespace: deployed
    resourceVersion: "235"
    uid: 949f5912-4109-4d3c-b3ca-e546d8083f7b
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: deployed
    creationTimestamp: "2026-12-26T21:02:47Z"
    generation: 2
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"main"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: helm
      operation: Apply
      time: "2026-12-26T21:02:50Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-26T21:02:50Z"
    name: web
    namespace: deployed
    resourceVersion: "256"
    uid: 0eff8a8a-f212-4e41-a1dc-6763cb11b1db
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: operator:2
          imagePullPolicy: IfNotPresent
          name: main
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-26T21:02:47Z"
      lastUpdateTime: "2026-12-26T21:02:47Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T21:02:47Z"
      lastUpdateTime: "2026-12-26T21:02:50Z"
      message: ReplicaSet "web-758485895c" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: deployed.test/v1
  kind: Widget
  metadata:
    creationTimestamp: "2026-12-26T21:02:49Z"
    generation: 1
    managedFields:
    - apiVersion: deployed.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:size: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T21:02:49Z"
    name: banner
    namespace: deployed
    resourceVersion: "231"
    uid: 5a065566-5f41-4a2a-a2e6-b7dbd5dece44
  spec:
    size: 3
- apiVersion: deployed.test/v1
  kind: Gadget
  metadata:
    creationTimestamp: "2026-12-26T21:02:49Z"
    generation: 1
    name: dial
    namespace: deployed
    resourceVersion: "232"
    uid: 24438860-7b39-4b26-bfea-aed75c2b41af
kind: List
metadata:
  resourceVersion: ""
