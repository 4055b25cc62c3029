sources += files(
  'client_keys.c',
  'dtutil.c',
  'errand.c',
  'holding.c',
  'issuer.c',
  'ledger.c',
  'renewal.c',
  'renewer.c',
  'service.c',
  'system_token.c',
  'trust.c',
)
