apiVersion: v1
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: killed-upgrade
    creationTimestamp: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:48Z"
    name: gadgets.killed-upgrade.test
    resourceVersion: "211"
    uid: 93d90b9b-42af-4e24-8e57-268dcc01ed69
  spec:
    conversion:
      strategy: None
    group: killed-upgrade.test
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
    - lastTransitionTime: "2026-12-26T21:02:48Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:48Z"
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
      meta.helm.sh/release-namespace: killed-upgrade
    creationTimestamp: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:48Z"
    name: widgets.killed-upgrade.test
    resourceVersion: "213"
    uid: 70c83cc1-157c-4428-8302-64d58736d923
  spec:
    conversion:
      strategy: None
    group: killed-upgrade.test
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
    - lastTransitionTime: "2026-12-26T21:02:48Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:48Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWDIzTGl1dEorRlpmK1c1UDRNRENENzJJbUdCSVNWc2pFeGw1TVRjbVNzQlZreVdYSkVLQjQ5NzlrRG9HOWt6MXJybFlWRjdqZDZ2NzY2NE5iVzhCaFFZQUhSQWxNUVBsY0FHOEw1clNTNmhjbUpSTnJnb0VISE12cHRHeW41WFIrT0xabk9kNlhiMWR0eTNIdHR0VzFFMkFDQnYvd0FDWVNWYlJVVkhEZ2dTR1hDakptSUZHVWpDZ0NUQ0FWVkxVRUhqaFozWmtBNWJCU0dtRkJGTVJRUWYzL0ZBR3BvQklWTU1HU1ZISnYyTDZ5cml4Z0FsalM4Q1JjT2xyQ3VWQlErNWZhU0VYbVZMVVczK1JWUmxWZXAxZFVYRmNFaVVwSHM1MkJ1YWdLcUdiQXM4MFpxTWlTYWx1SFI3cEhQd09lcW1waXpnQXNZYVYxLzk3T1FGYUp1cHdCVDBzcGVWT0U2NVB5U3J1aVlnYk1HVmhRamh1TlhpMlZLQ1pFaXJwQzVEdVpVMDQxd2taTGg5bG9aUkJuUk1tckJXV000RlpkWmhYRTVFb1JxV1pnOTNNSGRqc1RNSUVXd09NMVl5WlFwQ2daVkVScVJFZTZUc0xySTNGWGExZ3duWnFHVnhCUC9USXN3alZ5MkRKOUZWazg5VmRvM1hVZW5zb0tSdTNGbVBxM3lkU1hxY3RVRXJXdFhtRXpIUFFYOFhTU2o2bi9OUzM2S3ZraE11eUVkUDVVYmxBUXZvNHprUTBIanl3TndsY2NkTmVOWHRTM1lpZC9pS003bGc0ZU9zT0J5dEhncGpNY1lCWnp1OXVqTnhrT1FvV0N0eHdITHgzOVBPejVLcGxPOGlUb1cvRVBrUkhuTFkrTFVLS04vdDlmb2U4SHYxUHJmdGk3MFQ1WFNkVFlmazJkdGhWSHJFNm1kNXN4OVZQaXRQTTBldWtNQXp1SDBSYzVESmlLSTh6RzlJYW1yczlRMGJkU2Q5Z2hyc3hHTE1uVFFjalFXdHRBMlh4cTBYbW9NVnBxOUZUbUtHQ1J0Z3VqYmoybS9qbFgzMU9uWGNBSVA4YlRtL3MwQ3EwNG11UTR1TldZNmppeTJaajZtMlE2c1dEVTVtaHRmeVhybXpvcytoSkg0V2JFSjNteTlyczZuck9ZR1M1Q09hWittUmJKY3Y0azFPalp1dit2dkJXYTMyeUpYMi92b2NQcTVMdklub3N1L1N4Zk1PZ3U0WHFWeFZHN1RsMk5rUzFUM25Bbmt1aE5qZmlqR0RuNU1uVmtaemp3bDhoOVVuanFjMVQwRjhuektvTkJLTlBuOWdiMnVpSjF1dFVvbXVoOFc4bXp2VXFkdHpKMkY1MWgwSnhYeUExZll5ZGtTUkF1ZEd6STlWbThFZmZEbm04bGtiMUtnNzZWL05EUEZ6bGNKOU5ISzU3ZVdTOUJWOExvc1QybS9qaVpKZ3pSVlJZNzNSb0gvVExWSEd4RUZya25mcFhPKzZqbmwyblU1enJXSVova3lKR2RoK2U3N25ScTNRTVRGQUlyMm5USVJ6UE0vZnJGN1hiY0w1MEU3TXdQZW1sRjk3MzUyMVlxazJsdUpWRzdLUlcwYmxmandVTU5vMjhYYVhweXd3ME91dXFsQ0RlcEc2NWpKN3hOb3FSTUMyYnBjNStsRUR0c2tUaWhwZTNDNkUwbTBYbUsycGFtNzZJbEE3eE8zWEExcHY2bitycnRrUE80Uk1GTFozaXJXeWJjb0tEL21rUlBPbDBOeGZ2MlUyVmFQSFdHZlZ3bUFXYTR0OHBROEdham9xOUwxWVhSaENmVHlXYitwRWRCd2hCL0xGT252V2x3OUt6c0ZNUHI3VEh0RFBHRWFUN3c0TTVPOUxuZVRZYmN5UklWK3pSZXlrT0szdm5TTGY0VjZUSWU3UCtmallSWEdJUnEzMHJkVlJLMS9aZGJGajNZWjNKMzBtN2lEYm9VRnVHcmpvWDA3QXBIZHd3VmJZYURjRE9hK3JvY0c0eWphVmhEcDczRXpoZVZGSXlsd1VUN3RCQVBtZmI3UitYMTB3Ukx5R285dGZkalhLS2NGUER5NmQyY1pWbDJxL245c0N5ditlbnY3Snl5eTdtUEtpeXZqNStRZjdkTUU2Zi83NWZwTGM0L0tGTWVmMWFtNTErTVFmdzI2dW1wZmVjazBWTm5PSmlzY2ZRaWg0TkhLM1h2OHNUUk9pZlpuNWZid083T3d6OHZtMyt1YkFJaytKeG1lZ05TTUFPZXZUTkJBVG1kRTZtQUIxcXQxb3ovbi9IYzdDT2VjZHdVcmo5WkhtYjhmYy95aktVOTQzcTE4WXhlNCtRQmxqTitYTnc4WTZzTDBqTWtVWXJ5VExiczNZd2YzakN5Sk13ejlEcTZtL0hmZ3ppZnVwY1lQdHE1cnMrQWZiWnd2ZU9jY2NNNDJ4V2JaOFBJQ1N1dVpINWRIWTYyU3NFb1dudkdncEJTcSt5RE93TDdhRlhqc2lTb01kZXNpSjd4b1pKaFNDUks0aG1Qc0NDeWhJamdvM25wR2R0OUdGSGp4alJLVmxlUW5kenV0T1poRjk0RGJ4MXdhUVowR0pKVVM0STlRKyt0QjRrU0ZjekloYWhPajJGcWwvdkYzRE8ydThhK0JxZ25rV2RzUlVuNHpWL0QwSDArU3RSYVF4ZnBLMEhLTk41YWl6b2xGU2VLeUZaWmtjWjdxK1lMTGxhOE5hZUVZYmwzckUzL1B1My9vL1pnV2NxelBIOXY3aEFGNGVxRENseVJkSGVXRFVrWVFVcFVuckV0b0VMNUNLYUU2WGhoV2U2Vm03aVBNQTRGY1dhVmZYekFNQm9YeGhZSnJpRGxwSktlOGZjQlF3RXBOdzFhTk5UUFRuY1p6MjQyK2hrSEpzaUZXRnhNY2kwQVpuTjdBQjY0RXlrd1FRbFZmbllYK293c1BWSGV1L3ljdUZTSGZNYmNuVWcvb0V5N05pL2F3dGdlVzBLLzg0eFNTSFVzWmZQVUx2cGRDeE45eFR0MVRDT1ROVUtFWUlJMVY2ZFUvQWZIQi80cUloV3MxRitIODQ5a1NTclQrQWVzS2lnWEIwYUJDY2lTY0tVSkJlZFl3Yy9EWmJhcXVaNktaUTZsSmx2UHlqM3dYdzF3Mm54Vm14eThnd2MvbTYvMjhhSnBtMDJxbXE0RkhyanM3K1pTV3JMMXI0S29YT2dNU2duQjd2OERBQUQvLzVhWklVS1JEd0FB
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:48Z"
    labels:
      modifiedAt: "1798318968"
      name: op
      owner: helm
      status: deployed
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
      time: "2026-12-26T21:02:48Z"
    name: sh.helm.release.v1.op.v1
    namespace: killed-upgrade
    resourceVersion: "229"
    uid: 0f59c7d2-c87b-4c9e-a5a7-e3056493e5f9
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWDNYTGl1QkorRlpmT3JTSCtpWm5ndTVnSmhvU0VEWm5ZMk12VWxpd0pXeURMTGt1R0FNVzduNUtCQk00bVozYXV0b29MM0c1MWYvMzFqMXM3d0dGT2dBdUtFdWlBOG5rQjNCMlkwMHJJdnpBcFdiRWhHTGpBTXF4T3k3UmFWdWVIWmJxRzVWN2Z0QjNEc2szSDZKb3gwQUdEdnpqZ21HM0hkRzZzNjV2dXRUcUFpVUFWTFNVdE9IREJIeFVwWVVWNXF0VmxXa0ZNZ0E2RWhMSVd3QVVsNFpqeXRIVjZ0ZGNCeW1BbEZkS2NTSWloaE9yL2V5U2tncktvZ0E1V3BCSUhCMmJiYUJ0QUI3Q2t3YnR3WlNrSjU0V0VDb2RRUmlveXA3SzF2Qkh0bE1xc1R0cTB1S29JS2lvVjFXNEc1a1dWUXprRHJxblBRRVZXVk5tYUFkZlNad0NXc0ZLdi90ek5RRm9WZFRrRHJwSlM4aVlKVjRxaXJTelRZZ2IwR1ZoU2podU5YaTFra1UrSUtPb0trZTlrVGpsVmdCb3RGVldqbFVLY0VpbmFTOG9Zd1NjMjJwSUlPUVA3bjN1dzMrdUFGV2dKWEY0enBnTko4cEpCU1lSQ2RHTG5YWGgxNHFtOWdUbFRHV2xvQk5IVUs0TTgyQ0NMclpKRmtVWlRiNDAyWGV2eHVheGc2Q3pIMUx1THA1NUliQ2JqMERGNnVjbXczMTlHMDBrMnB0NjNKTy9MK0VlUllpdWc4K2R5aS94Z01VNkxkRGg0WW9rZkxMRGYzVFI2WWQrSXJPd3hDdTlaTW5qc0RBY3lRNFBiem5DQVdjVE5iby9lcHRnUEpQTGZNdXkvZHRUenNPZkplRHJKWXI5dlJEK0tsRmh2V1pRSEFtM1YvLzRhZlQvNm5Sb1B3OTZ0OHJtT3c4YjJJckVjSXdwWkhVL3Z0MlBxSmNSeXNpUjg3UXg5TTRQaHRSajZURVloWm1ONlN4UGJZeWp2RzRrOTdCQmJwQ01XWjhrZ1lHaWpiS0IwUGpYb1BGQVlEVGw2TGpQa3MxRFpoV0czSGxQdm5LdnZpZVhrTU1SUDBmVDJJUWtESXdvbkdmYnZGS1k2Q2swMnB0NDJuazRNR0RvY2JjeHZaSE5iQjNsZjRERFlqdmdraXpkZVY4VnpGalBEZVNERzFDdVRQRjdObndzNWVqRWUvcGEzWFBHYnJ2RGk3Z0Zhckk2L0YrbEwzcVZmNVF2NjNSWGNyTk1vZE9yRVZoalpLdUVOZDBVY3Zza1JmeXBHVnJaS0xORVpEcndWc3A4bG5ub2M1ZjFsL0xKT29SK0k1TVhad2w2M1NLeHVOUW9uS3Q5Ry9HS3VFK3V0ak94bForZzM1eVd5ZzBWa0JTejJnNldLRGRrZWk3YkZ3N0RuR1hGb3JoTy9iOFEvMVBORkRqZng5TW1JcHZmR3E5OFZNSHh5eHRRYng5T1lJYnBPSTZ0Ylk3OWZKb3FEYlpHRzlqdS9VdVY5MVBQS0pPeHpGZXVRVHpKa2ljN2p5MzEzT2pVZWdBN3lBa3ZhZE1qZlJ0ZjFUZHYrZG0xM08vWjFKd1o3L1pOZVd0TkRiLzZ5bGNwNG1obHg2RFNsZ2paT05SNDgxakM4dVVqVHN4MXNzZCtWcjNtd1RleGdFMW5CWFJ6R1paSXpRNTM3S29YWVlzdllDZ3hsRjRadklnN1BVK1FZaXI2TGx2VHhKckdEOVpoNlgrcXJ0a1BXMHdyNXI1M2huV3FaWUl2OC9pSU9uMVc2R29vUDdTZkxKSC91RFB1NGpIM01jRytkSXYvTlJIbGZsYW9Od3dtUHA1UHQvRm1OZ3BnaC9sUW1sck50Y1BTTTlEMkd4ZDBwN1F6eG1Days4T0Rlak5XNTNtMks3TWtLNVljMFhzb0Rpajc0VWkzK0Rha3lIaHorbjQyRUJmUURlV2lsN2pvT0hlLzFqb1dQNXBuY25qaE52SDZYd2p4WXFGaEl6Nnh3ZU05UTdqRHNCOXZSMUZQbDJHQWNUWU1hV3M0S1c5Y3l6aGxML0lueWFTQWVNT1gzdDhycnB3NVdrTlZxYWgvR3VFQVp5ZUhsMDRjNXd6RE1WdlA3WVJodTgxT2YxemxsbDNNZlZWaGNuVDRoLzI2WnhsYi8zeS9UTzV4OVVxWTgrcXBNejc4WWcraHQxRk5UKzk2S3crZk9jRERaNFBCVkRBZFBSbUxmWjdHbGRONWx2MTl1QTdNN0QzNi9iUDY1c2c1UXdlYzBWUXVQaENsd3JiME9jc2pwbkFnSlhOQnF0V2I4UDlwTHM0KzQybWxUdVBwaWVaanhqN1hLMVZibWpLdlZ4dFY2alpOSFdNNzRhVTl6dFowcVNGY1RSRXJLVTlHeTlqTitmTVBJaWpCWFUxdm9mc1ovRGVKODZsNWkrR3pudWpvRDl0WEM5WUZ6eGpYdGJEVnNualV0SXl4dmkreXFPaDV0bFFXamFPTnFTMEpLcFhJSTdnVHNzMVdOaTVLZ3hseXpJcnJhcDBxYUpsQlJFbGQ3Z2prUkpVUUVuOHdMVjlzZHdnZ2JON3BXc3JxQzdOM3RYbWtlVjk4RDhOWVJsMkpBaFNGSXRTTFkxV1JWazZORUZoVk15WVdvVGs1aEtwZUhkZHpWZHZ2R3ZnS29KcEdyN1lxUzhOcy9ob0g5Y3BMSWpZSmVKQXVDcEs2OXRaWjFRaXBPSkJHdHNpS045MWJObDd4WTg5YWNFb2JGd2JFeS9ldTAvNS9hZzJVcHp2TDh2Ym1RNUlUTFR5cHdUWkw5V1RZRVlRVEpvbksxWFE0bHlrWXdJVXpGQzh2eW9OekVmWUp4TElnenErenpBNXJXdU5CMnFPQVNVazRxNFdwL0hqSGtrSEpkbzNsRC9lejk2dUphelVZLzQwQUhXVkVzTHlhNUVnQzl1VDBBRjl3WENkQkJDV1YyZHZYNWlpdzFVVDY2L0p5NFJJVjh4dHg5a1h4Q21YS3RYN1NGdGp1MWhIcm5hbVVoNUttVTlmZDJVZTlhbURBaVB6cW1rWWthSVVJd3dZcXI5MVQ4RDhkSC9pb2lKS3prSDhmelQyUkZLbDM3QjZ4S0tKYXVlYmdqNllDc0NKZUtVSENPRmZ3ODNtR3JtcXVwV0daUUtMTFZyRHdBLzZzQlRwdXZhcE9ERC9EZ1ovUFZQdDByTGIxSlZkTzF3QVdYL2QzY1FVdTIrU3NuTWl0VUJvV0FZUC9mQUFBQS8vK3ppRmw0aUE4QUFBPT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:51Z"
    labels:
      createdAt: "1798318971"
      name: op
      owner: helm
      status: pending-upgrade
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
            f:createdAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: refit
      operation: Update
      time: "2026-12-26T21:02:51Z"
    name: sh.helm.release.v1.op.v2
    namespace: killed-upgrade
    resourceVersion: "234"
    uid: 0170a473-4515-4d1a-bcc1-8d2b82ff7af2
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: killed-upgrade
    creationTimestamp: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:48Z"
    name: settings-1
    namespace: killed-upgrade
    resourceVersion: "214"
    uid: 4bb342bc-9eed-4d02-98e3-18da151dce71
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: killed-upgrade
    creationTimestamp: "2026-12-26T21:02:51Z"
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
      time: "2026-12-26T21:02:51Z"
    name: settings-2
    namespace: killed-upgrade
    resourceVersion: "235"
    uid: ebdebc88-7569-4b79-b79c-5c46e0331359
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: killed-upgrade
    creationTimestamp: "2026-12-26T21:02:48Z"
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
      time: "2026-12-26T21:02:51Z"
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
      time: "2026-12-26T21:02:51Z"
    name: web
    namespace: killed-upgrade
    resourceVersion: "257"
    uid: 7d8d6479-f888-47aa-bb37-08dcac1cbb13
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
    - lastTransitionTime: "2026-12-26T21:02:48Z"
      lastUpdateTime: "2026-12-26T21:02:48Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T21:02:48Z"
      lastUpdateTime: "2026-12-26T21:02:51Z"
      message: ReplicaSet "web-758485895c" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-26T21:02:51Z"
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:holderIdentity: {}
          f:leaseDurationSeconds: {}
          f:renewTime: {}
      manager: refit
      operation: Update
      time: "2026-12-26T21:02:51Z"
    name: refit.op
    namespace: killed-upgrade
    resourceVersion: "233"
    uid: f93774ea-fee0-41d1-9889-eb8c8872dcc5
  spec:
    holderIdentity: vm/1696/ZXWGNVIK
    leaseDurationSeconds: 15
    renewTime: "2026-12-26T21:02:51.500204Z"
- apiVersion: killed-upgrade.test/v1
  kind: Widget
  metadata:
    creationTimestamp: "2026-12-26T21:02:51Z"
    generation: 1
    managedFields:
    - apiVersion: killed-upgrade.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:size: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T21:02:51Z"
    name: banner
    namespace: killed-upgrade
    resourceVersion: "231"
    uid: 197facb0-81be-429e-a2a1-96b82c63a40d
  spec:
    size: 3
- apiVersion: killed-upgrade.test/v1
  kind: Gadget
  metadata:
    creationTimestamp: "2026-12-26T21:02:51Z"
    generation: 1
    name: dial
    namespace: killed-upgrade
    resourceVersion: "232"
    uid: ad39f563-8902-4584-8597-f08f9fed7a38
kind: List
metadata:
  resourceVersion: ""
