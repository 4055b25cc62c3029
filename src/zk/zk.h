/*
 * What the election (ha/) and the store (store/zookeeper/) both need of ZooKeeper's client.
 *
 *   settings  servers, access lists and credentials, from hadoop.zk.*
 *   session   opening one, and the client's results as errors
 *   sasl      Kerberos for a session; no_sasl.c stands in where the client has no SASL
 *   caller    blocking calls, one at a time
 */
#pragma once
