# Programs and stacks depend on every name here. Add; never rename or remove.
name: refit
displayName: refit
version: 0.1.0
description: Install, upgrade and move Kubernetes operators without CRD conflicts or lost objects.
keywords: [kubernetes, helm, cert-manager, category/infrastructure, kind/native]

config:
  variables: &settings
    kubeconfig:
      type: string
      secret: true
      description: The path or the contents of a kubeconfig. By default it is found as kubectl finds it.
    context:
      type: string
      description: The kubeconfig's context to use, in place of its current one.

provider:
  description: The cluster that releases go to.
  inputProperties: *settings

resources:
  refit:index:Release:
    description: >-
      A Helm release that refit installs, upgrades and moves in place. Deleting it keeps its CRDs and their objects.
      Its import ID is NAMESPACE/NAME.
    requiredInputs: [source]
    inputProperties: &inputs
      source: &source
        type: string
        description: >-
          A chart (folder, archive, repo/name, URL, oci:// reference, or a name in `repo`), a manifest (file, folder or
          URL), or a folder with a kustomization.
      version: &version
        type: string
        description: The chart's version, or a range. By default, the newest at the time of each update.
      repo:
        type: string
        description: The URL of the chart repository that holds `source`.
      values: &values
        type: object
        additionalProperties:
          $ref: pulumi.json#/Any
        description: The chart's values. Those of earlier revisions are never reused.
      name: &name
        type: string
        description: The release's name; by default the resource's, with no suffix. Changing it moves the release in place.
      namespace: &namespace
        type: string
        description: The release's namespace; by default `default`. Changing it moves the release in place.
      createNamespace: &createNamespace
        type: boolean
        description: Create the release's namespace if it is missing. It is never deleted.
      from:
        type: string
        description: An existing release, as [NAMESPACE/]NAME, that this resource takes over. It acts once, when it is set or changed.
      allow:
        type: array
        items:
          type: string
        description: Checks to override, each as CHECK or CHECK=OBJECT. `refit explain` lists them.
      waitForResources:
        type: boolean
        description: Also wait for custom resources, APIServices, PVCs and load balancers, and undo the run if they do not become ready.
      timeout:
        type: string
        description: How long each step and each hook may take, such as `90s` or `10m`; by default `5m`. A bare number counts seconds.
    required: &required [name, namespace, revision, status, chartVersion, appVersion, crds, drift]
    properties: &outputs
      name:
        type: string
        description: The release's name.
      namespace:
        type: string
        description: The release's namespace.
      revision:
        type: integer
        description: The number of the newest revision.
      status:
        type: string
        description: Helm's word for the newest revision, such as `deployed` or `failed`.
      chartVersion:
        type: string
        description: The chart's version, or `0.0.0` for manifests.
      appVersion:
        type: string
        description: The chart's appVersion, which may be empty.
      crds:
        type: array
        items:
          type: string
        description: The names of the CRDs that the release holds, sorted.
      drift:
        type: array
        items:
          type: string
        description: What the last refresh found out of step, in words. The next update puts it right.

  refit:index:CertManager:
    description: >-
      A Release with cert-manager's chart as its default source, and CRDs on. Its import ID is NAMESPACE/NAME.
    inputProperties:
      <<: *inputs
      source:
        type: string
        description: As for a Release; by default the chart `cert-manager` in `repo`.
      repo:
        type: string
        description: The URL of the chart repository. For the source `cert-manager` it defaults to cert-manager's own.
      installCRDs:
        type: boolean
        description: Have the chart render its CRDs; by default true. Turning it off deletes none.
      helmOptions:
        $ref: "#/types/refit:index:HelmOptions"
        description: The same inputs, where programs written for Pulumi's cert-manager component have them.
    required: *required
    properties: *outputs

types:
  refit:index:HelmOptions:
    type: object
    description: Other names for a CertManager's inputs.
    properties:
      name: *name
      namespace: *namespace
      createNamespace: *createNamespace
      chart: *source
      version: *version
      values: *values

language:
  nodejs:
    respectSchemaVersion: true
  python:
    respectSchemaVersion: true
    pyproject:
      enabled: true
  csharp:
    respectSchemaVersion: true
  go:
    respectSchemaVersion: true
    importBasePath: github.com/refit-k8s/refit/pulumi/sdk/go/refit
