sources += files(
  'channel.c', 'compiler.c', 'devices.c', 'nodes.c', 'programs.c', 'serve.c', 'toolkits.c', 'trial.c',
  'api/calls.c', 'api/library.c',
  'load/answers.c', 'load/compute.c', 'load/copies.c', 'load/load.c', 'load/memory.c', 'load/monitor.c',
  'load/patterns.c', 'load/rig.c', 'load/timeline.c',
  'nvml/cards.c', 'nvml/condition.c', 'nvml/sharing.c',
  'probes/driver_backend.c', 'probes/plan.c', 'probes/probe.c', 'probes/route.c', 'probes/runtime_backend.c',
  'probes/sums.c',
)

embedded = meson.project_source_root() / 'probes' / 'embedded'
generated += custom_target(
  'embedded-loads',
  output: 'embedded_loads.c',
  input: [embedded / 'load_50.ptx', embedded / 'load_70.ptx', embedded / 'load_80.ptx'],
  command: [embed, '@OUTPUT@', 'load_ptx_50=@INPUT0@', 'load_ptx_70=@INPUT1@', 'load_ptx_80=@INPUT2@'],
)
