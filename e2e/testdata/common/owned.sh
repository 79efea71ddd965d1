# sh owned.sh KIND/NAME NAME gives that object a Secret and a PVC of that name.
owner=$(kubectl get "$1" -o jsonpath='{"{"}apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}{"}"}')
kubectl create -f - <<END
apiVersion: v1
kind: Secret
metadata: {name: $2, ownerReferences: [$owner]}
stringData: {key: irreplaceable}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $2, ownerReferences: [$owner]}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
END
