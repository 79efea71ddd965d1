apiVersion: v1
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      meta.helm.sh/release-name: new
      meta.helm.sh/release-namespace: killed-move
    creationTimestamp: "2026-12-26T21:02:35Z"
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
      time: "2026-12-26T21:02:38Z"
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
      time: "2026-12-26T21:02:35Z"
    name: gadgets.killed-move.test
    resourceVersion: "236"
    uid: 922bae44-2cd3-42a1-832b-41c655e78e14
  spec:
    conversion:
      strategy: None
    group: killed-move.test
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
    - lastTransitionTime: "2026-12-26T21:02:35Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:35Z"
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
      meta.helm.sh/release-name: new
      meta.helm.sh/release-namespace: killed-move
    creationTimestamp: "2026-12-26T21:02:35Z"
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
      time: "2026-12-26T21:02:38Z"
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
      time: "2026-12-26T21:02:35Z"
    name: widgets.killed-move.test
    resourceVersion: "237"
    uid: 6b3f7c3c-4a28-4837-8308-b9ac5d0fe893
  spec:
    conversion:
      strategy: None
    group: killed-move.test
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
    - lastTransitionTime: "2026-12-26T21:02:35Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T21:02:35Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWVhYUGl1TkwrS3k2OXQ0YjRZOHdNdmd0TU1DUWtMR1JpWTYrbnRtUkoyQUpaZGxreUJDaisrMXN5a01ETzVNek94VGxibFF2Y2JuVS8vZlNIVzlrRERuTUNYTURKQnVpQThrVUIzRDFZMEVySXZ6QXBXYkVsR0xqQU1xeE95N1JhVnVlYlpicUc1ZHBPMjdFKzIyYkhNYTBJNklEQlh4MzQwbllNdTlQOVlobWYxQUZNQktwb0tXbkJnUXRHbkVvS21VYTVrSkF4cmVhWVZCdTRCVG9RRXNwYUFCZVVoR1BLMDlaSkJ4eDBnREpZU1FVNEp4SmlLS0g2Zllxb0tFa0ZaVkVCSGF4SkpZNSt6TGJSTm9BT1lFbjlOK0hhVWhMT0N3a1ZIS0dNVkdSQlpXdjFSYlJUS3JNNmFkUGlwaUtvcUZSdyt4Z3NpaXFITWdhdXFjZWdJbXVxYkowZVR3Qmo0TXFxSm5vTVlBa3JwZnZuUGdacFZkUmxERndscGVSVkVxNU9pclp5UllzWTZERllVWTRialg0dFpKSFBpQ2pxQ3BHdlpFRVZUY3FQSGpkaE5sb3B4Q21Sb3IyaWpCSGN5b3MxYVVzaVpBd08zL1VZa0ZjcUpGRUcvK2Z1OWYrS3d3Mzl4dzVMY2UzZ2ExT2dPZUh5emFRb0lUcmF2YkQzTjRja1VWd2V3T0dnQTFhZ0ZYQjV6WmdPSk1sTEJpVVJpdHR6M2IwSmI4NFYyTjdDbkttU2J3b1VoUE5lNmVmK0ZsbHNuU3lMTkp6M05tamJ0UjZuWlFVRFp6V2h2YnRvM2hPSnpXUVVPRVkvTnhuMkJxdHdQc3NtdFBjNXlRY3krbGFrMlBMcFlscnVrT2N2SjJtUmpvWlBMUEg4SmZhNjIwWXZHQmlobFQyR3dUMUxobytkMFZCbWFIamJHUTB4QzduWjdkUGJGSHUrUk41cmhyMlhqbm9lOVhzeW1zK3l5QnNZNGJjaUpkWnJGdWErUUR2MWU3QkJYMDkrNThiRHFIK3JmRzZpb0xHOVRDekhDQU5XUi9QNzNZVDJFbUk1V1JLOGRFYWVtY0hna3hoNVRJWUJaaE42U3hPN3gxQStNQko3MUNHMlNNY3N5cEtoejlCVzJVRHBZbTdRaGE4d0duSThMVFBrc1VEWmhVRzNudERlSlZkZkU4dkpZWUNmd3ZudFF4TDRSaGpNTXV6ZEtVeDFHSmhzUW51N2FENHpZT0J3dERVL2srMXQ3ZWNEZ1FOL04rYXpMTnIydWlxZWk1Z1p6bjB4b2IweXlhUDFZbHJJOGJQeDhFUGVjc1Z2dXNiTHV3ZG9zVHI2V3FUUGVaZCtsQy9vZGRkd3UwbkR3S2tUVzJGazY0UTMzQlZSOENySC9La1lXOWs2c1VSbk5PeXRrVDJWZU43aktCK3NvdWROQ2oxZkpNL09EdmE3UldKMXEzRXdVL2syb21kemsxaXZaV2l2T2lPdk9TK1I3UzlEeTJlUjU2OVViTWp1c1hCWFBJejZQU01LekUzaURZem9tM3EreXVFMm1qOFo0ZnplZVBHNkFnWlB6b1QySnRFOFlvaHUwdERxMXRnYmxJbmlZRmVrZ2YzR3IxUjVIL2Q3WlJJTXVJcDF4R2Nac2tUbjhmbStPNThiRDBBSGVZRWxiVHJreDIvRHAzYkhzVDUxdXJaaFJxcUxmK3lsYzlQL3NwWEthSjRaVWVBMHBZSzJUalVaUHRZdytIS1ZwcW50NzdEWGxTKzV2MHRzZnh0YS9sMFVSR1dTTTBPZCt5aUYyR0tyeVBJTlpSY0dyeUlLcGpJSnVsYjA3QmlLdXF0MjlQQTJzZjNOaFBaK3FxdmFEVmxQYStTOWRFWjNxbFg4SGZJR3l5aVlxalExMUI3YlRwWkpQdTJNQnJpTVBNeHdmNU1pNzlWRStVQ1ZxQTJER1kvbXM5MWlxa1pBeEJCL0toUEwyVFVZK2tiNmhuMTVkMDQzUXp4aWlnYzh2RGNqZGE1L215Sjd0a2I1TVgzWGNwK2lkNTVVYTM5R3FueUh4OThYbzJBSlBWOGVXNmk3aVFLbjkzTEhna2Z6UW03UG5DWmVyMHRoN2k5VkxLUnZWamk0WnloM0dQYjgzWGplVTJYWVlCelAvUnBhemhwYm4yU1VNNVo0TStYVFFOeG55dTl2bGRWM0hhd2hxOVcwUG81dmdUS1N3K3VuZDNPR1laaXQ1dStiWWJqTm45cGJGcFJkejN0VVlYRnovZ2ordStVWldZTi9yenp2Y1BhVDh1VGhSK1Y1K1lVWWhxL2p2cHJTOTFZVVREdWo0V3lMZ3hjeEdqNFppWDJmUlpiU2VaUDlmcGtOemU3Qy8vMXkrZWZLT2tBRlg5QlVyWTRTcHNDMURqcklJYWNMSWlSd1FhdlZpdm4vYWMvTll1TnE1ODNnNW9ObEllYnZDNnFycmMyWXF4WEcxZnFOazBkWXh2eTg4YnJhWGhXaXF3a2lKZVdwYUZtSG1KL2VNTEltek5YVVduK0krYTlCWEU3WmF3dy9XOTV1TG9COXRMbTk0NHk1cGwwczJjMnpwbVdFNVcyUjNWU25vNjJ5WUJSdFhXMUZTS2xVanNGOXVQTnhVUkxVMkdyMlBsZjdVVVBUQkNwSzRtcFA1M1VQbncwTFY5c2ZBd2dhQjdwV3NycUM3TTNoUVdtZXJnOUh5SzBUSWhXN0NrQ1FhazJ3cTZsVi95U1JSUVZUY2lXcWszT0F5dVh4U3VOcSswTmpYd0ZVczhmVjlrVkorTzBmSTk5K1BrdmtWa0V2a2lWQlV0ZGVXNnM2SVJVbmtvaFdXWkhHZTZ2bUsxNXNlR3RCQ2NQaTZGaVovblhDLzBQVnFlMzVJc01YcS9PUHRiY2h5ZUVpRllJd2dtUlJ1ZG8raHhKbFk1Z1FwdUtGWlhsVWJ1SSt3emlWd29WVjl2TURtdGE0MFBhbzRCSlNUaXJoYW4rZU1PU1FjbDJqZVVOOS9IYjljNjFtZDQ4NTBFRldGS3VyMmEwRVFHL3VCOEFGOTBVQ2RGQkNtVjFjSHo4aVM4MlM5LzYrSkM1UklWOHdkMThrUDZGTXVkYXZHa0xibjV0QnZYTzFzaEN5VlpkcEJUSFIzeHBGdld0aHdvaDg3NVZHSm1xRUNNRUVLNjdlVXZFM2prLzhWVVJJV01rL1R1ZWZ5SnBVdXZZUFdKVlFyRnp6ZUJ2U0FWa1RMaFdoNEJJcitINzZkMEJWY3pVUHl3d0tSYmFha2tmZ2Z6WEFhZk1kYlhMd0RoNThiNzdUNTd1NXFiOWYwb0I3ZVVWckx2RWwyLzZWRTVrVktuMUNRSEQ0L3dBQUFQLy9vYmZrNXRFUUFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:38Z"
    labels:
      createdAt: "1798318958"
      name: new
      owner: helm
      status: pending-install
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
            f:createdAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: refit
      operation: Update
      time: "2026-12-26T21:02:38Z"
    name: sh.helm.release.v1.new.v1
    namespace: killed-move
    resourceVersion: "235"
    uid: 928255ac-1df0-45c3-ae5d-b7938b585204
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFBLzhSWDNYTGl1QkorRlpmT3JTRzJHWmpGZHpFVERBa0pDNW5ZMk12VWxpd0pXeUJMTGt1R0FNVzduNUw1Q1RtVG5ObTUyaW91Y0x2Vi9mWFhQMjd0QVljNUFTNFFEQU1UVUw0UXdOMkRCUzJsK2h1VGdva3R3Y0FGanVWMEdyYlRjRHJmSGR1MUhMZlZicmFkcnkyNzA3YWRHSmlBd2Q4OGdJbEVKUzBVRlJ5NFlNaWxnb3daU09RRkk0b0FFMGdGVlNXQkN5NVdEeVpBR1N5VlJwZ1RCVEZVVVA4L2gxQ1FFaXBSQWhPc1NTbVBodTJtMWJTQUNXQkJnNHR3N1dnSjUwSkI3VjlxSXlWWlVOVlkvU0diS1ZWWmxUU3B1Q2tKRXFXT1pqOEhDMUhtVU0yQmE1dHpVSkkxMWJaT2ovU0lmZzVjVlZiRW5BTll3RkxyL3JXZmc3UVVWVEVIcnBaUzhxb0kxeWRsVTd1aVlnN01PVmhSam11TlhpV1Z5S2RFaXFwRTVCdFpVRTQxd2xwTGgxbHJwUkNuUk1ubWlqSkdjQ01YYTlKVVJLbzVPUHc0Z01QQkJFeWdGWEI1eFpnSkZNa0xCaFdSR3M2WnE0dnc1c3hhY3d0enB2TlNrd3FpbVZjRWViQkZEbHNuUzVGR00yK0R0bDNuY1ZLVU1HeXZ4dFM3aTJlZVRGcE14V0hiNnVVMnczNS9GYzJtMlpoNlg1TzhyK0x2SXNWT1FCZVRZb2Y4WURsT1JUb2NQTEhFRDViWTcyNXJ2YkJ2UlU3MkdJWDNMQms4ZG9ZRGxhSEJiV2M0d0N6aWRyZEhiMVBzQndyNXJ4bjJYenI2ZWRqelZEeWJackhmdDZMdklpWE9heGJsZ1VRNy9iKy9RZDlPZm1mV3c3QjNxMzF1NHJDMnZVeWN0aFdGcklwbjk3c3g5UkxpdExNa2ZPa01mVHVENFJjNTlKbUtRc3pHOUpZbUxZK2h2RzhscldHSHRHUTZZbkdXREFLR3R0b0dTaGN6aXk0Q2pkRlNvMG1SSVorRjJpNE11OVdZZXRkY2ZVdWNkZzVEL0JUTmJoK1NNTENpY0pwaC8wNWpxcUxRWm1QcTdlTFoxSUpobTZPdC9aVnNiNnNnNzBzY0Jyc1JuMmJ4MXV2cWVLNWlaamdQNUpoNlJaTEg2OFZFcU5HejlmQlQzbkxOYjdyR3k3c0g2TEFxL2liUzU3eExQOHNYOUx0cnVOMmtVZGl1a3BiR3lOWUpyN2tUY2ZpcVJ2eEpqSnhzblRpeU14eDRhOVNhS0R6ek9NcjdxL2g1azBJL2tNbHpld2Q3WFpFNDNYSVVUblcrcmZqWjNpVE9heEcxVnAyaFg1OVhxQlVzSXlkZ3NSK3NkR3lvNWJGb0p4NkdQYytLUTN1VCtIMHIvcTZmMytWd0c4K2VyR2gyYjczNFhRbkRwL2FZZXVONEZqTkVOMm5rZEN2czk0dEVjN0FUYWRpNjhLdDAza2M5cjBqQ1B0ZXhEdmswUTQ3c1BEN2ZkMmN6NndHWUlCZFkwYnBEZmg1Z1g1cWR0dk9sMDIxWmRnd081Z2U5dEtISHh2eGxLeFh4TExQaXNGMlhDdHEyeS9IZ3NZTGhIKy9TTkdrRk8reDMxVXNlN0pKV3NJMmM0QzRPNHlMSm1hWFBmWlpDN0xCVjdBU1d0Z3ZEVnhtSEU1V0VYU2QrYmx1YXVuZnQ2T050MGdvMlkrcDlxS3ZiRFRsUGErUy9kSVozdWxXQ0hmTDd5emljNkRUVjFCN2JUaFZKUHVrTSs3aUlmY3h3YjVNaS85VkdlVitYYUF1R1V4N1BwcnZGUkkrQW1DSCtWQ1JPZTFkajZGbnBCZnZ5N3B4dWhuak1OQTk0Y0cvSCtsenZOa1d0NlJybHgvUzlsd2NVdmZHa1cvc3IwdVU3T1A2L0dnVkw2QWZxMkVMZFRSeTJ2WmM3Rmo3YVYvTFd0RjNINjNjcHpJT2xqb1gwN0JLSDl3emxiWWI5WURlYWVib01hNHlqV1ZCQnA3M0d6aGNWNTR3bC9sVDd0QkFQbVBiN1cyWDF3d1JyeUNvOXJZL2pXNktNNVBEOTA1czV5N0xzUnYzN2JsbHUvZE1mMXdWbDcrYzlLckc4T1g4My90M3lqSjMrdjFlZWR6ajdvRHg1OUZsNVhuOGhCdEhycUtlbjlMMFRoNVBPY0REZDR2QkZEZ2RQVnRLNnoySkg2MXhrdjE5bUE3dTdDSDYvWFA2NXNnbVE0QXVhNm5WSHdSUzQ5c0VFT2VSMFFhUUNMbWcwR25QK0grTzVYajVjNDd3WjNIeXlMTXo1MjFMbEdtdDd6dlVlNHhxOTJza2pMT2I4dktXNXhsNFhvbXRJb2hUbHFXelloemsvdldGa1RaaHI2TjN6TU9lL0JuRTlaZDlqK0dqQnVya0M5dGwyOVlaenpnM2phakdzbncwakl5eHZ5dXltUEIxdEZJSlJ0SFdORlNHRlZqa0dkd2IyMDE3R1pVRlFiYXRlQmwzalp3M0RrRWdVeERXZVlFNWtBUkhCWjhQU05mYkhBTUxhZ1drVXJDb2h1emc4YU0zVHludUUzRGdoMHJIckFDUXAxd1M3aGw1UFR4SWxTcGlTZDZJcU9RZW9YUjczYjlmWUgycjdHcUNlUGE2eEZ3WGh0MzhPZzlieldhSzJHcnBJbGdRcDAzaHRyS3FFbEp3b0lodEZTV3J2allxdnVOand4b0lTaHVYUnNUYjk2NFQvbjZxRFJTR3ZNdnl0dmlya2hLc1BhbTlEa3NOVktpUmhCQ2xSdXNZK2h3cGxJNWdRcHVPRlJYRlVydU0rd3ppVndwVlY5dkVCdzZoZEdIc2t1SUtVazFLNnhsOG5ERG1rM0RSb1hsTS92MXhaWEx2ZTNlY2NtQ0FUWXZWdWRtc0JNT3RMQW5EQnZVaUFDUXFvc3FzcnoyZGs2Vm55MXQvWHhDVTY1Q3ZtN2tYeUFXWGF0Zm11SVl6OXVSbjBPOWNvaEZTTnFraExpSWw1YVJUOXJvR0p2c2xkZXFXV3lRb2hRakRCbXF0TEt2Nkg0eE4vSlpFS2x1clAwL2tuc2lhbGFmd0RWaFdVcXhPandBUmtUYmpTaElKcnJPREg2YzVhVmx6UHd5S0RVcE90cCtRUitOODFjRnAvUitzY3ZJRUhQK3J2OVBrK2FadDFxdXF1QlM2NGF1NzY0bG13N2Q4NVVablE2Wk1TZ3NOL0F3QUEvLy9STVRHVWRnOEFBQT09
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T21:02:35Z"
    labels:
      modifiedAt: "1798318955"
      name: old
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
      time: "2026-12-26T21:02:35Z"
    name: sh.helm.release.v1.old.v1
    namespace: killed-move
    resourceVersion: "229"
    uid: 87bc1527-cdf8-445b-8046-1c02d1d75670
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: old
      meta.helm.sh/release-namespace: killed-move
    creationTimestamp: "2026-12-26T21:02:35Z"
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
      time: "2026-12-26T21:02:35Z"
    name: settings-1
    namespace: killed-move
    resourceVersion: "214"
    uid: 75bf9335-4b9d-43c9-8568-2c5f280e3e40
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: new
      meta.helm.sh/release-namespace: killed-move
    creationTimestamp: "2026-12-26T21:02:38Z"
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
      time: "2026-12-26T21:02:38Z"
    name: settings-2
    namespace: killed-move
    resourceVersion: "238"
    uid: d8c503af-d7bd-4637-9efe-ee484275dd50
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      meta.helm.sh/release-name: old
      meta.helm.sh/release-namespace: killed-move
    creationTimestamp: "2026-12-26T21:02:35Z"
    generation: 1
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
      time: "2026-12-26T21:02:35Z"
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
      time: "2026-12-26T21:02:35Z"
    name: web
    namespace: killed-move
    resourceVersion: "228"
    uid: 6cc62f1e-3807-465b-b556-4dc5024e9241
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
        - image: operator:1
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
    - lastTransitionTime: "2026-12-26T21:02:35Z"
      lastUpdateTime: "2026-12-26T21:02:35Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-26T21:02:35Z"
      lastUpdateTime: "2026-12-26T21:02:35Z"
      message: ReplicaSet "web-74454b6dc4" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-26T21:02:38Z"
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
      time: "2026-12-26T21:02:38Z"
    name: refit.new
    namespace: killed-move
    resourceVersion: "233"
    uid: 32d457b5-5d5c-44e7-b020-d37a69f7a708
  spec:
    holderIdentity: vm/1509/XDIS2KME
    leaseDurationSeconds: 15
    renewTime: "2026-12-26T21:02:38.502883Z"
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-26T21:02:38Z"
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
      time: "2026-12-26T21:02:38Z"
    name: refit.old
    namespace: killed-move
    resourceVersion: "234"
    uid: 992f1f84-d62d-4c24-b38f-ed86bd7e41cf
  spec:
    holderIdentity: vm/1509/IBJ52QDM
    leaseDurationSeconds: 15
    renewTime: "2026-12-26T21:02:38.500744Z"
- apiVersion: killed-move.test/v1
  kind: Widget
  metadata:
    creationTimestamp: "2026-12-26T21:02:38Z"
    generation: 1
    managedFields:
    - apiVersion: killed-move.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:size: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T21:02:38Z"
    name: banner
    namespace: killed-move
    resourceVersion: "231"
    uid: b5a09b38-3e11-4fae-bf5c-aa02776e85f4
  spec:
    size: 3
- apiVersion: killed-move.test/v1
  kind: Gadget
  metadata:
    creationTimestamp: "2026-12-26T21:02:38Z"
    generation: 1
    name: dial
    namespace: killed-move
    resourceVersion: "232"
    uid: a9e1bb1a-f561-4270-a443-4de2a3bed1b6
kind: List
metadata:
  resourceVersion: ""
