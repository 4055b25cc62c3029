sources += files(
  'acl.c',
  'credentials.c',
  'digest.c',
  'groups.c',
  'hadoop_lookup.c',
  'hmac.c',
  'keys.c',
  'name_rules.c',
  'password.c',
  'system_groups.c',
  'tokens.c',
  'user_name.c',
)
subdir('kerberos')
