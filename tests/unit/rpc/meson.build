unit_tests += {'rpc': files(
  'raw_peer.c',
  'rig.c',
  'test_bad_peers.c',
  'test_calls.c',
  'test_client.c',
  'test_errors.c',
  'test_logins.c',
  'test_orphans.c',
  'test_principals.c',
  'test_secure.c',
  'test_turns.c',
)}
