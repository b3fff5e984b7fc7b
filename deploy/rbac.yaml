# The least that Paddock needs. Name the accounts of Airflow's workers and triggerer in the first binding, then:
#
#   kubectl apply --namespace paddock --filename deploy/rbac.yaml
#
# Whoever may create a pod in a namespace can use its Secrets and accounts, so give Paddock one of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: paddock-airflow}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paddock-airflow}
subjects:
  # Those of Airflow's Helm chart, for a release `airflow` in the namespace `airflow`.
  - {kind: ServiceAccount, namespace: airflow, name: airflow-worker}
  - {kind: ServiceAccount, namespace: airflow, name: airflow-worker-kubernetes}  # The KubernetesExecutor's.
  - {kind: ServiceAccount, namespace: airflow, name: airflow-scheduler}  # The LocalExecutor runs tasks there.
  - {kind: ServiceAccount, namespace: airflow, name: airflow-triggerer}
  # For an Airflow outside the cluster: make its kubeconfig from this account's token.
  - {kind: ServiceAccount, name: paddock-airflow}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: paddock-airflow}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, delete, get, list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [""], resources: [services], verbs: [list]}  # For `reconcile`, which checks promoted names.
  # It deletes a service itself only when the namespace's quota has no room for the pod that would.
  - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [delete, get, list]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: paddock-airflow}
---
# The pods that deploy and remove services.
apiVersion: v1
kind: ServiceAccount
metadata: {name: paddock-deploy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: paddock-deploy}
rules:
  - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [create, delete, get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [services], verbs: [create, delete, get, patch]}  # For `paddock promote`.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: paddock-deploy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paddock-deploy}
subjects: [{kind: ServiceAccount, name: paddock-deploy}]
---
# Every other stage, and the services. They have no rights; a workload identity is attached to them.
apiVersion: v1
kind: ServiceAccount
metadata: {name: paddock-stage}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: paddock-service}
automountServiceAccountToken: false
