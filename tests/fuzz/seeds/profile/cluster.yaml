kind: RuntimeClass
metadata: {name: safe}
handler: runsc
---
kind: List
items:
  - {kind: NetworkPolicy, metadata: {name: closed}}
  - kind: StatefulSet
    metadata: {name: work}
    spec:
      volumeClaimTemplates: [{metadata: {name: data}}]
      template:
        metadata:
          annotations: {container.apparmor.security.beta.kubernetes.io/agent: localhost/strict}
        spec:
          runtimeClassName: safe
          hostNetwork: true
          hostUsers: false
          dnsConfig: {nameservers: [10.0.0.53]}
          securityContext: {seccompProfile: {type: Localhost, localhostProfile: a/b.json}}
          initContainers: [{name: first}]
          containers:
            - name: agent
              ports: [{hostPort: 80}]
              resources: {limits: {memory: 1e9, example.com/gpu: 1, ephemeral-storage: 1Gi}}
              volumeMounts: [{name: data, mountPath: /d}, {name: host, mountPath: /h, subPath: run}]
          volumes: [{name: host, hostPath: {path: /, type: Socket}}]
#FILE override.yaml
x-escprobe: {pids_limit: 64, network_mode: none}
