sources = []
generated = [embedded_probes]
foreach part : ['base', 'cli', 'collect', 'facts', 'fleet', 'knowledge', 'report', 'rules', 'trace', 'worker']
  subdir(part)
endforeach

core = static_library('core', sources, generated, include_directories: includes, dependencies: dependencies)
core_dependency = declare_dependency(link_whole: core, include_directories: includes, dependencies: dependencies)
main_source = files('cli/main.c')
