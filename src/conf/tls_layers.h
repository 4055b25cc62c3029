/* Settings of TLS that more than one file may have, where Hadoop's servers differ in which wins. */
#pragma once

#include "conf/conf.h"

/*
 * Where to read a setting, or NULL if it is not one of TLS. As to hadoop.ssl.require.client.cert,
 * of the site's files taken together, mapred-site.xml and ssl-server.xml, none can undo another's
 * demand.
 */
const Properties *tls_layer_of(const Conf *conf, const SettingRow *row);

/* Warns of each value that is passed over for another file's. */
void tls_layers_check(const Conf *conf);
