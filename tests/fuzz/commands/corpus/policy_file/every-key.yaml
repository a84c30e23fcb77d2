version: 1
extra-bind-roots:
  - /srv/fixtures
  - { path: ~/models, read-only: true }
protected-paths: [Makefile]
writable-paths: [.vscode]
hidden-paths: [.env, "*.pem"]
unpinned-binds: recheck
allow:
  capabilities: [SYS_PTRACE]
  devices: [nvidia.com/gpu=all]
  security-opts: [seccomp=unconfined]
  publish-addresses: [192.0.2.1, "::"]
  push: [registry.example/team/*]
  fields: [HostConfig.Novelty]
images:
  pull: ["docker.io/*"]
  writable: [app]
shared: { containers: [db], volumes: [cache], networks: [lab] }
limits: { containers: 100, memory: 8g, cpus: 1.5, pids: 4096 }
projects:
  ~/code/app: { extra-bind-roots: [~/code/app-data] }
