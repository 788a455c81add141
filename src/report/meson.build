sources += files(
  'acceptance_view.c', 'build_file_view.c', 'charts.c', 'comparison_view.c', 'csv.c', 'diagnosis_view.c',
  'explain_view.c', 'fleet_view.c', 'formats.c', 'health_view.c', 'host_view.c', 'html.c', 'html_charts.c',
  'html_style.c', 'json.c', 'log_view.c', 'machine_view.c', 'markdown.c', 'program_view.c', 'prometheus.c',
  'redact_facts.c', 'redact_view.c', 'schema.c', 'summary.c', 'text.c', 'trace_view.c', 'view.c',
)
