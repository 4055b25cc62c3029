unit_tests += {'auth': files(
  'test_acl.c',
  'test_credentials.c',
  'test_delegation.c',
  'test_digest.c',
  'test_groups.c',
  'test_hadoop_lookup.c',
  'test_hmac.c',
  'test_kerberos.c',
  'test_keys.c',
  'test_name_rules.c',
  'test_sasl_gssapi.c',
  'test_tokens.c',
)}
