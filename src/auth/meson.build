sources += files(
  'acl.c',
  'credentials.c',
  'digest.c',
  'groups.c',
  'hmac.c',
  'keys.c',
  'system_groups.c',
  'tokens.c',
  'user_name.c',
)
