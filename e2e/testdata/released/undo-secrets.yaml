apiVersion: v1
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.sh/resource-policy: keep
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: undo-secrets
    creationTimestamp: "2026-12-31T01:26:06Z"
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
      time: "2026-12-31T01:26:06Z"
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
      time: "2026-12-31T01:26:06Z"
    name: gadgets.undo-secrets.test
    resourceVersion: "214"
    uid: be9c1656-bce5-43f5-ac40-2fb2769fb312
  spec:
    conversion:
      strategy: None
    group: undo-secrets.test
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
    - lastTransitionTime: "2026-12-31T01:26:06Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-31T01:26:06Z"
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
      meta.helm.sh/release-namespace: undo-secrets
    creationTimestamp: "2026-12-31T01:26:06Z"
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
      time: "2026-12-31T01:26:06Z"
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
      time: "2026-12-31T01:26:06Z"
    name: widgets.undo-secrets.test
    resourceVersion: "213"
    uid: 33a84b60-0eb6-4cc3-805d-122bac683760
  spec:
    conversion:
      strategy: None
    group: undo-secrets.test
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
    - lastTransitionTime: "2026-12-31T01:26:06Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-31T01:26:06Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: v1
  data:
    part: H4sIAAAAAAAE/8RXz2/UOhC+v7+iGolb0m7S3W3rGyoCngSogsIBysFJJls/HDuynUK0yv/+NHZ+bWj7EA/E3tYeT2Y+z3zfeA+lNhV3wJIIdPYP5s4C+7QHUQDbw87opgYGEMEXoQpgcKlVKXaveQ0RKF6hrXmOwKBRhY4t5gad7beAgUXnhNrZOIWui5ZeeV1bGD0/w1rqtkLl+vO2fsz1V8ygG2KmWHktPqCxQitg3vXJXfKA9wodL7jj/phS2nEntLL0txijOP7SZGgUOrTHQp8YvBO98xQi7+L4FmV1bG9PDErkFmPFK8pa148Z3JtWF0Fu0IdxLSq0jlc1MEhX6TZO0vg0uV4lLN2y1fYjRLBDhYZTzMDSCCTPUProeV0vwq644jss4qwFBi9RVvSpfvG5QFmE634AvNJbXLc1pRXMPxCoYf1DQoiVbA5nyRaAhu0HoNp30WMGPVT7zptNaZbs8UT3XThha8xDiBYl5k4b6D/psKoldxh2DxNYfIeOLN3lWjkuFBqP+he2v/HNcAPsBiou1A105PmYzlKGoTAoLPpF/QUYYEAlBBHoGocLhad1LVuIwAlfTffWADXT77yzH2gDyoZys467xuNQMn7HheSZxLdYS5FzWvZGuVaFoIKllQEXj5tr64Db0+HsEjzJrbs2XFnvgNpjgJV23tcFdzhfrdBavhuNDHJLnBACGaP1YdHHyVkXLYK5Mnpn0Fqhdn8iHB+cziyaOyxe4NTtIWyDvGiXEJsF5I0Hppibkd/Q+1R6xG8xVbLRUqKJh53Dagz4QgS2yQxa3ZicyKDH8ZEqvfj4/6t0auDDhp3WKf4f6MSSiaqvifCb9yABkTsZWyTpmbfimPyDvUhZfo589wPzohT+9NQFC10cEJyUKt1sIIKG9Ba2p/l5uUk3Mc9wHa/T83V8vlrncXaBGS/zDSbrhPh7SL/uq/QZ8kIKhe+Q+swC265WEUwFkdCfIF8vhXXatK9EJUj0VxHMqBEq7vLbV3M56ZOiyrHOcIe7lpiNSkaoXY8Po5Pf3jWGug7SzRPSP/7tvRr5gLRs84RiDy0Hb7WcOegimF/wnI8nNub1QTQ9t88LgOaWcM39LWrDsja+5aqACPzWVSPllZYiJz38u3yj3ZVBOw0dwDyBAyEWip0Yq4vAoamE8gr9OhDMFXe3wOCkwLuT2W4s9Y764nv74bPPhUSgqimUHRcvZWMdmufCWKpCQzOAceP2U/mVtzQt2fwWi0aiecO9PBRY8ka6eFynVsW8McK1l1o5/EbTURfNE3hheI5XaIQuxpI5XXl66Pua7WG8u4lBkojgHon80x6IgZfcfL9i0ZhiD9j6IbuRv2cj4dEtt0eVUKJqqqM+MiGFa4/9TQWGh9fBYAh4VBSCpFcpuDYN/e/LcDIhRf3F2VzQrDZl04f1Dt3RDTFFfFZuz4pyu823N+ATtE2eo7VlI2V7NDQ3Fgc5vsGvk6Mp/Gi8uUWGMyXzNXefqqRU7QeS4hmj7iU8ieA7MUmoWpYD/TRuX/7cMyEhJgjPEF+C85HeT/PD1C7xDiUwEKrUdOae18mcRBYzKW09MJH+/uH9gNB+wbTucQkD+X8N6gN6Jevx6ydrwmPaW4D1pwb4A4n+2TF5kubxKUrvF5rHf1yhE3rwBYXm6/XZxQovYrw4X8frVVbEWV4mcY6bdM2TNDk9K6Hrus/dX/8GAAD//3vefklbDwAA
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T01:26:09Z"
    labels:
      refit-k8s.github.io/undo-of: op
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:part: {}
        f:metadata:
          f:labels:
            .: {}
            f:refit-k8s.github.io/undo-of: {}
        f:type: {}
      manager: refit
      operation: Update
      time: "2026-12-31T01:26:09Z"
    name: refit.undo.op.hpkucrgbfm.0
    namespace: undo-secrets
    resourceVersion: "259"
    uid: 39a6dbe2-3aae-485a-b355-a7e09719a992
  type: refit-k8s.github.io/undo
- apiVersion: v1
  data:
    release: SDRzSUFBQUpib2dBLzh4WFhYUGlPaEo5MzEvaDByNmF4QjhETTdocUgwSm1NQkJDYmtqaXIvSFVsQ3dKMjBHV3ZKWU1NUlQvZlVzR01qQ1Q3TDF6WDNhcmVNQnRTZDE5dWsvN2FBc1lMQWh3QUMrQkRuSzI0TURaZ2tWZUNma2RrNUx5aG1EZ0FNdXdlaDNUNnRqbW8yRTZWczh4ZWhkZHc3US9HQjk2RWRBQmhiKzNIaE9CcXJ5VU9XZkFBV01tSktSVVE3d29LWkVFNkVCSUtHc0JIUEI2NkU0SEtJT1ZWUEVWUkVJTUpRVE9TZnlrZ3BKWFFBY3JVb245d2VhRmNXRUFIY0F5OTE2TkswdFpHT01TS3Y5Q0hWS1JSUzQ3eTAvaUlzMWxWaWNYT2Irc0NPS1ZTbjRiZ3dXdkNpaGo0Smg2RENxeXlwV0R3Mk8rano0R2pxeHFvc2NBbHJCU2E3OXVZNUJXdkM1ajRDaHJUbDRrWVdxbnVGQ3VjaDREUFFiTG5PRjJ4WFV0SkMvbVJQQzZRdVF6V2VRc1Z4RzJxMVNaMmxVcHhDbVI0cUptbUhjRVFaVjZrRVRJR095KzZURVFwRm9SRVFObisxL1hPbDlqc0RKajhHMjNBN3VkRGloSFMrQ3dtbElkU0ZLVUZFb2lnUFAxdFVGZWpaZEhxQzhhV0ZDZ2czMGxRQmdNU3Evd0dtVFJWZkxNMHpBWXJGSFR0Mjd2eXdyNjNlVmRQdmdTQlFPUjJGUkdmdGU0TGt5SzNlRXlET2JaWFQ3NG1CUkRHVDN5RkZ0ZXZyZ3ZOOGoxbnU5U25vNUhNNXE0M2pOMiswMjd6aDhhb1pYZGh2NkVKcVBiM25na016UzY2bzFIbUliTTdGL25WeWwyUFluY2x3eTdUejMxUEw0ZXlDaVlaNUU3Tk1KSG5oTHJKUXNMVDZDTitqOWNvODhIdjRGeE03NitVajdYa2QrZS9aeFlYU1AwYVIwRms4MWRQa2lJMWMwUy82azNkczBNK2gvRTJLVXk5REc5eTYveXhCNVFWQXlOeEI3M2lDM1NLWTJ5Wk9SUjFIU04wRWZwSWpEeWhXZjJyM05EVHUvTERMblVqNExKQnZyOStpNGZuR0wxT2JHNkJmVHhMQXl1YmhMZk0wSi9ubUgzaTRxcERuMlQzdVdEVFJUTURlaDNHV3JNajZTNXFyMWlLTER2YmFac25rWE5vSy95T2NtWjRzSVRkL21nVElwb3Riam5jdnBnM1B4U3QwTGhtNjd3ODVjYmFORTYrc3pUaDZLZnYxY3Y2UFpYc0Ztbm9kK3RFMXZGU0ZjSmE3SGprZjhpcDJ6R3AxYTJTaXpSRzQ4R0syVGZTeHdNR0NxR3kraGhuVUxYRThsRGR3T3Yrenl4K3RYVW42dDZHOUdEdVU2c2x6SzBsNzJ4Mis2WHlQYWVROHVqa2VzdFZXN0lIdEJ3dzIvRzF3TWo4czExNGc2TjZKSC9YTU1tQ21aR0dFeU1KN2N2b0QvcjN1V0R1eWlJS01yWGFXajFhK3dPeTBUMTdvYW52djJLcjFSMW4xNFB5c1Fmc3VpUnAyTTJ6NUFsZXJjUGszNFFHRGRBQndYSE1pL0ltME92ZS9IeG8yRitzajk5c2lPdzA5L2cwanJmcy9sUHFWUkdRV1pFZnJkdEZkUjBxN3ZSYlEzOVQyZGx1cmU5RFhiNzhxbndOb250TmFIbGZZbjhxRXdLYXFoOTcxT09MaVBMTTFEVE5aTml2cG9HTXhyYUU0cEh0elYydlEwZW5VSE5VTkUzVzhyNDNXWFNtSnZJbnpWUk1GZHRSNUY5cjlac1FxdS9WcEE5S2xvSHMzWG96MmgweGRPeHErampLU3A5UE1idEhmeFByd2ZyWk9RMW9iOVdkQzRqRjFNOG11MHBmV3hSZHR0U2V2b3dPSmJKdXIzbnFTbzVzcndHRjU0YU5RWmlIajFRWDJIUzdDbjZrOTJmcU5aWTRXRHlIQVZ0eTI2d096VHcvbjkvOFhydWpFZSt1UjlUOW9BbXkrSDlneGR1bms3c2VFVGJmQk5yOHUvSW42bGNQa3g5YVlhRjF5U0ZaMFRCclVTakNkM0grQ1N4MzYyU29tOG51VmxBM3hOUk84cm1EZlk5NWZkZnY5VmEzM1N3Z3JSV0Uzcy93Z1hLU0FIUG4zNTBxbUVZWnFmOVBScUcwLzdVVjNtUjAvT1pqeW9zTGxQNC85Q2lrVFg4bjdibzNCcisycUl1enQ1cjBmRlEvdmlpUFg4UjQ5R01JaFpSaFFFZVRVdzErWkE5WDZGaVAxbGViWCtqMVJhQjJRLytSc3Y4eHVnQ2lMTkZuaXF0SkdFS0hIT25nd0t5ZkVHRUJBN29kRG94KzZmMjBDb1hSenNxaE10M1JFUE1maWd5UjF1Wk1WTWl5Tkd1V3llM3NJelpVZUk1MmxaSkgwY1RSTXFjcGFKajdtS21KSWVqYlNsWkVlcG9TcmJ1WXZiblFaeE8yL01ZM2xKbmx5ZUJ2U2ZOZnNRWk0wMDdVWlh0czZabGhCWVhJcnVzRHFxdVUzS2FvOGJSbG9TVWFzayt1WFgrbnFoam9pU29QYXlWa283MnErNWptaVlRTDRtanpXQkJSQWtSd2NlamhhTnQ5OWo2clF0ZEsybGRRZnJxY3FkV0hoVHpQdWpPSVNhVnZVcWhGWlRZMFpTNlBWZ2tyMkJLemt4MWNreFJ1ZHpMZDBmYjduYUhMZTBFY3JRdEx3bTcrbVBzMlE5SGkyeFU2RHg1SmtqcTJrdG5XU2VrWWtRUzBTa3IwbnJ2MUd6SitKcDFGam1oV093ZDcvNVN5Yy9FNnM4MUw4VkpqVCszTjQyQ01QbEc5NjFKc2p1cGhTQ1VJTWtyUjlzV1VLSnNDaE5DVmI2d0xQZUwyN3lQN1g5b2hwTlQ2ZHNiTkswdHQ3WkZuRW1ZTTFJSlIvdDZZRUFCYzZacmVkRkNINy9lZUJ4VEtmOWR6SUFPTXM2WFp4TmNHWURlM2pHQUF5WThBVG9vb2N4T2JrenZnUVhPR0g0S1hLSlNQa0Z1d3BNM0lGT3U5VE5LYU5zakhkUTdSeXU1a0oyNlRDdUlpZjVLRmZXdWc0bTZDTDZ5cGJXSkdpRkNNTUc3MDFMOGhQRUJ2NG9JQ1N2NXgySC9qS3hJcFd0L0FWVUp4ZktBS05BQldSRW1GYURnTkZidzdYRGpyV3FtSm1LWlFhSEFWbmZVZmVEZjI4RHo5bXNLem9NSDM5cXY5ZkU2YXVydHg3WmxMWERBS2J2Vk5iVXNhZk85SURMakdEaEFDQWgyLy9qUEFMZTc2TjYwRHdBQQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T01:26:06Z"
    labels:
      modifiedAt: "1798680366"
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
      time: "2026-12-31T01:26:06Z"
    name: sh.helm.release.v1.op.v1
    namespace: undo-secrets
    resourceVersion: "229"
    uid: 1a391d2d-bfaf-48be-82c4-e999aa90ae2d
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUpib2dBLzh4WFhYUGlPaEo5MzEvaDByNmF4QjhERTF5MUR5RXpHQWdoTnlUeDEzanFsaXdKMjBHV3ZKWU1NUlQvZlVzR01qQTMyYm4zdnV4VzhZRGJzcnI3ZEovVzBSWXdXQkRnQUY0Q0hlUnN3WUd6Qll1OEV2SjNURXJLRzRLQkF5ekQ2blZNcTJPYlQ0YnBXRDNINkYxMERkUCtaSHpxUlVBSEZQNXFmZitpYS9TNnRuRmxmWXFBRGpBUnFNcExtWE1HSFBCYlJVcFk1U3pWNmpLdElDWkFCMEpDV1F2Z2dKSXduTE8wYzN5MTB3SEtZQ1ZWb0FXUkVFTUpnWE9TQ0ttZzVCWFF3WXBVWXUvQXZEQXVES0FEV09iZW0zRmxLUXRqWEVJVmgxQ2JWR1NSeTg3eVNseWt1Y3pxNUNMbmx4VkJ2RklvYkdPdzRGVUJaUXdjVTQ5QlJWYTVjaEFEeDlKakFFdFlxVmZmdGpGSUsxNlhNWENVTlNldmtqQzFVRnlvblhNZUF6MEd5NXpoZHNWTkxTUXY1a1R3dWtMa0MxbmtMRmNCdGF0VWVkcFZLY1Fwa2VLaVpwaDNCRUdWZXBCRXlCanN2dXN4RUF5V0l1TXFnQmhrNWJKR1Zab3NpbllUUWFvVkVURnd0djkxSCtkYkRGWm1ETDd2ZG1DMzB3SGxhQWtjVmxPcUEwbUtra0pKQkhDK3ZUWE5tL0h5aVBwRkF3dXE2dHNXQllUQm9QUUtyMEVXWFNVdlBBMkR3Um8xZmV2dW9heWczMTNlNTRPdlVUQVFpVTFsNUhlTm04S2syQjB1dzJDZTNlZUR6MGt4bE5FVFQ3SGw1WXVIY29OYzcrVSs1ZWw0TktPSjY3MWd0OSswNi95aEVWclpYZWhQYURLNjY0MUhNa09qNjk1NGhHbkl6UDVOZnAxaTE1UElmYzJ3Kzl4VHorT2JnWXlDZVJhNVF5Tjg0aW14WHJPdzhBVGFxUC9ETmZweThCc1l0K09iYStWekhmbnQzaStKMVRWQ245WlJNTm5jNTRPRVdOMHM4Wjk3WTlmTW9QOUpqRjBxUXgvVCsvdzZUK3dCUmNYUVNPeHhqOWdpbmRJb1MwWWVSVTNYQ0gyVUxnSWpYM2htL3lZMzVQU2h6SkJML1NpWWJLRGZyKy96d1NsV1h4S3JXMEFmejhMZytqYnhQU1AwNXhsMnY2cVk2dEEzNlgwKzJFVEIzSUIrbDZIRy9FeWE2OW9yaGdMNzNtYks1bG5VRFBvcW41T2NLUzQ4Y1o4UHlxU0lWb3NITHFlUHh1MGY2bFlvZk5NVmZ2bDZDeTFhUjE5NCtsajA4NC9xQmQzK0NqYnJOUFM3ZFdLckdPa3FZUzEyUFBKZjVaVE4rTlRLVm9rbGV1UFJZSVhzQjRtREFVUEZjQms5cmxQb2VpSjU3RzdnVFo4blZyK2Erbk5WYnlONk5OZUo5VnFHOXJJM2R0dnZKYks5bDlEeWFPUjZTNVVic2djMDNQRGI4YzNBaUh4em5iaERJM3JpUDlld2lZS1pFUVlUNDludEMralB1dmY1NEQ0S0lvcnlkUnBhL1JxN3d6SlJ2YnZocVcrLzRTdFYzYWMzZ3pMeGh5eDY0dW1ZelROa2lkN2Q0NlFmQk1ZdDBFSEJzY3dMOHU0ZzdGNTgvbXlZVi9iVmxSMkJuZjRPbDliNW51bS9wRklaQlprUitkMjJWVkRUcmU1SGR6WDByODdLOUdCN0crejI1WFBoYlJMYmEwTEwreHI1VVprVTFGRGZmVXc1dW93c3owQk4xMHlLK1dvYXpHaG9UeWdlM2RYWTlUWjRkQVkxUTBYZmJDbmpkNWRKWTI0aWY5WkV3VnkxSFVYMmcxcXpDYTMrV2tIMnBHZ2R6TmFoUDZQUk5VL0hycUtQcDZqMCtSaTNkL0EvdlJtc2s1SFhoUDVhMGJtTVhFenhhTGFuOUxGRjJWMUw2ZW5qNEZnbTYrNkJwNnJreVBJYVhIaHExQmlJZWZSQWZZVkpzNmZvVDNaL29scGpoWVBKU3hTMExidkI3dERBKy8vOXhkdStNeDc1NW41TTJRT2FMSWNQajE2NGVUNng0eEZ0ODAyc3liOGpmNlp5K1RUMXBSa1dYcE1VbmhFRmR4S05KblFmNDdQRWZyZEtpcjZkNUdZQmZVOUU3U2liTjlqM2xOOS8vYVhXK3E2REZhUzFtdGo3RVM1UVJncDQvdlNqVXczRE1EdnQ3OGt3blBhbkR1cEZUczluUHFxd3VFemgvME9MUnRid2Y5cWljMnY0eHhaMWNmWlJpNDZIOHNlSjl2SlZqRWN6aWxoRUZRWjROREhWNUVQMmZJV0svV1I1cy8yTlZsc0Vaai80R3kzekYwWVhRSnd0OGxUSkpnbFQ0Rmc3SFJTUTVRc2lKSEJBcDlPSjJUKzF4MWJWT05wUklWeCtJQnBpOWtPY09kcktqSmtTU0k1MjB6cTVnMlhNam1yUDBiWktGam1hSUZMbUxCVWRheGN6SlRrY2JVdkppbEJIVTFKMkY3TmZCM0U2YmM5amVFKzVYWjRFOXBGcyt4Rm56RFR0UkdDMno1cVdFVnBjaU95eU9paStUc2xwamhwSFd4SlNxaVg3NU5iNVI0S1BpWktnZHJOV1pqcmFIelVoMHpTQmVFa2NiUVlMSWtxSUNENXVMUnh0dThmV2IxM29Xa25yQ3RJM2x6dTE4aUNlOTBGM0RqR3A3RlVLcmFERWppYXJtaHdza2xjd0pXZW1Pam1tcUZ6dUJiMmpiWGU3d3lmdEJISzBMUzhKdS81dDdObVBSNHRzVk9nOGVTRkk2dHByWjFrbnBHSkVFdEVwSzlKNjc5UnN5ZmlhZFJZNW9WanNIZS8rVk1uUHhPclBOUy9GU1kyL3RGZWdnakQ1VHZldFNiSTdxWVVnbENESkswZmJGbENpYkFvVFFsVytzQ3ozaTl1OGorMS9hSWFUWGVuN0gyaGFXMjV0aXppVE1HZWtFbzcyN2NDQUF1Wk0xL0tpaFQ1K3UvdzRscm9WN0dJR2RKQnh2anliNE1vQTlQYitBUnd3NFFuUVFRbGxkbko1K2dnc2NNYndVK0FTbGZJSmNoT2V2QU9aY3EyZlVVTGJIdW1nM2psYXlZVThYdlgwTjZxb2R4MU1LSkUvMk5MYVJJMFFJWmpnM1drcGZzTDRnRjlGaElTVi9PM0F0aGxaa1VyWC9nU3FFb3FsWTdhSUFoMlFGV0ZTQVFwT1l3WGZEN2ZncW1acUlwWVpGQXBzZFYzZEIvNTdTL084UFUzQmVmRGdlM3RhSDIrbWx0NGV0aTFyZ1FOTzJhMXVyR1ZKbTk4TElqT09nUU9FZ0dEM2ovOE1BS0FLdFZ6SUR3QUE=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-31T01:26:09Z"
    labels:
      createdAt: "1798680369"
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
      time: "2026-12-31T01:26:09Z"
    name: sh.helm.release.v1.op.v2
    namespace: undo-secrets
    resourceVersion: "260"
    uid: d21b6c8c-c22e-4482-b49a-9321abbae654
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: undo-secrets
    creationTimestamp: "2026-12-31T01:26:06Z"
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
      time: "2026-12-31T01:26:06Z"
    name: settings-1
    namespace: undo-secrets
    resourceVersion: "212"
    uid: a44790e9-e984-40bd-bcf1-ce524a12137f
- apiVersion: v1
  data:
    level: info
  kind: ConfigMap
  metadata:
    annotations:
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: undo-secrets
    creationTimestamp: "2026-12-31T01:26:09Z"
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
      time: "2026-12-31T01:26:09Z"
    name: settings-2
    namespace: undo-secrets
    resourceVersion: "261"
    uid: ded209d8-bbdb-4fc9-9182-7e9ae0e8c690
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "3"
      meta.helm.sh/release-name: op
      meta.helm.sh/release-namespace: undo-secrets
    creationTimestamp: "2026-12-31T01:26:06Z"
    generation: 3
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
      time: "2026-12-31T01:26:09Z"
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
      time: "2026-12-31T01:26:10Z"
    name: web
    namespace: undo-secrets
    resourceVersion: "282"
    uid: 63c8f525-abe4-4284-804c-b9ebafc5e141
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
    - lastTransitionTime: "2026-12-31T01:26:06Z"
      lastUpdateTime: "2026-12-31T01:26:06Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-31T01:26:06Z"
      lastUpdateTime: "2026-12-31T01:26:10Z"
      message: ReplicaSet "web-758485895c" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    creationTimestamp: "2026-12-31T01:26:09Z"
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
      time: "2026-12-31T01:26:09Z"
    name: refit.op
    namespace: undo-secrets
    resourceVersion: "258"
    uid: eb1dcf0d-814d-4f77-8254-fe0510a44263
  spec:
    holderIdentity: vm/20822/CDUVUIPH
    leaseDurationSeconds: 15
    renewTime: "2026-12-31T01:26:09.500242Z"
- apiVersion: undo-secrets.test/v1
  kind: Widget
  metadata:
    creationTimestamp: "2026-12-31T01:26:08Z"
    generation: 1
    managedFields:
    - apiVersion: undo-secrets.test/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:size: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-31T01:26:08Z"
    name: banner
    namespace: undo-secrets
    resourceVersion: "231"
    uid: 5a54d922-974d-4ddf-8f43-1c3477294067
  spec:
    size: 3
- apiVersion: undo-secrets.test/v1
  kind: Gadget
  metadata:
    creationTimestamp: "2026-12-31T01:26:08Z"
    generation: 1
    name: dial
    namespace: undo-secrets
    resourceVersion: "232"
    uid: 2c770567-2dc9-40fe-bd9d-1280cadca8f9
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata:
    annotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      helm.sh/resource-policy: keep
      kustomize.toolkit.fluxcd.io/prune: disabled
    creationTimestamp: "2026-12-31T01:26:09Z"
    generation: 1
    managedFields:
    - apiVersion: admissionregistration.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:argocd.argoproj.io/sync-options: {}
            f:helm.sh/resource-policy: {}
            f:kustomize.toolkit.fluxcd.io/prune: {}
        f:spec:
          f:failurePolicy: {}
          f:matchConstraints: {}
          f:validations: {}
      manager: helm
      operation: Apply
      time: "2026-12-31T01:26:09Z"
    name: refit-guard.undo-secrets.test
    resourceVersion: "257"
    uid: 5b6a35c0-02cc-4093-84fa-d75b1b38d707
  spec:
    failurePolicy: Fail
    matchConstraints:
      matchPolicy: Equivalent
      namespaceSelector: {}
      objectSelector: {}
      resourceRules:
      - apiGroups:
        - apiextensions.k8s.io
        apiVersions:
        - '*'
        operations:
        - DELETE
        resources:
        - customresourcedefinitions
        scope: '*'
      - apiGroups:
        - apiextensions.k8s.io
        apiVersions:
        - '*'
        operations:
        - CREATE
        resourceNames:
        - refit-guard-probes.undo-secrets.test
        resources:
        - customresourcedefinitions
        scope: '*'
    validations:
    - expression: |-
        request.operation == 'DELETE' && (
          !(oldObject.spec.group == 'undo-secrets.test' || oldObject.spec.group.endsWith('.undo-secrets.test')) ||
          has(oldObject.metadata.annotations) && 'refit-k8s.github.io/unguarded' in oldObject.metadata.annotations &&
          oldObject.metadata.annotations['refit-k8s.github.io/unguarded'] == oldObject.metadata.uid
        )
      message: 'The CRDs of undo-secrets.test are guarded, since deleting one deletes
        all its objects. To finish a Helm uninstall and keep them: `refit uninstall
        RELEASE`. To back them up and delete them: `refit purge undo-secrets.test
        --allow guarded`. To lift the guard: `refit guard --off undo-secrets.test`'
      reason: Forbidden
  status: {}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata:
    annotations:
      argocd.argoproj.io/sync-options: Prune=false,Delete=false
      helm.sh/resource-policy: keep
      kustomize.toolkit.fluxcd.io/prune: disabled
    creationTimestamp: "2026-12-31T01:26:09Z"
    generation: 1
    managedFields:
    - apiVersion: admissionregistration.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:argocd.argoproj.io/sync-options: {}
            f:helm.sh/resource-policy: {}
            f:kustomize.toolkit.fluxcd.io/prune: {}
        f:spec:
          f:policyName: {}
          f:validationActions:
            v:"Deny": {}
      manager: helm
      operation: Apply
      time: "2026-12-31T01:26:09Z"
    name: refit-guard.undo-secrets.test
    resourceVersion: "256"
    uid: a275c070-70f9-477a-98b1-1898e7bc1c50
  spec:
    policyName: refit-guard.undo-secrets.test
    validationActions:
    - Deny
kind: List
metadata:
  resourceVersion: ""
