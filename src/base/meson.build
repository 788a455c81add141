sources += files(
  'arena.c', 'clock.c', 'error.c', 'escape.c', 'files.c', 'paths.c', 'statistics.c', 'text.c', 'user_text.c',
)
