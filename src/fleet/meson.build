sources += files(
  'hosts.c', 'judge.c', 'members.c', 'populations.c', 'roll_call.c',
)
